"""The part of the page that says which machine to choose, from made-up runs."""

import math
import random
import re

import pytest
from machines import add_machine, bars_in, cases_of, held, page_of, timed, words_in
from stores import Store

AWKWARD = """</b><img src=x onerror="ran=1">%s"""


def compare(trueline, *args, **machines):
    with Store(trueline.folder, version=2) as store:
        for name, times in machines.items():
            add_machine(store, name, {"cpu": cases_of(times)})
    return page_of(trueline, *args)


def test_kinds_of_work_weigh_equally_however_many_cases_they_have(trueline):
    page = compare(
        trueline, a={"many": [1] * 10, "few": [1, 1]}, b={"many": [2] * 10, "few": [1 / 8, 1 / 8]}
    )
    assert bars_in(page) == {
        "Overall": {"b": 2, "a": 1},
        "many": {"a": 2, "b": 1},
        "few": {"b": 8, "a": 1},
    }
    text = words_in(page)
    assert "b is the fastest overall: 2.00x as fast as a." in text
    assert "Choose b for few (8.00x). Choose a for many (2.00x)." in text


def test_one_case_does_not_carry_the_overall_figure(trueline):
    page = compare(
        trueline,
        odd={"products": [2, 2], "memory": [2], "eigh": [2, 1 / 335]},
        even={"products": [1, 1], "memory": [1], "eigh": [1, 1]},
    )
    assert bars_in(page)["Overall"] == {"even": 2, "odd": 1}
    assert "Choose odd for eigh (12.9x; 0.500x to 335x by case)" in words_in(page)


@pytest.mark.parametrize("seed", range(3))
def test_the_overall_figure_is_as_the_manual_says_whatever_the_baseline(trueline, seed):
    draw = random.Random(seed)
    sizes = {work: draw.randint(1, 4) for work in "pqrs"}
    machines = {
        name: {work: [2 ** draw.uniform(-3, 3) for _ in range(n)] for work, n in sizes.items()}
        for name in ["one", "two", "three"]
    }

    def speed(own, other):
        gaps = {
            (work, i): math.log(machines[other][work][i] / machines[own][work][i])
            for work, n in sizes.items()
            for i in range(n)
        }
        _, least, *_, most, _ = sorted(gaps.values())
        logs = [min(max(gap, least), most) / sizes[w] for (w, _), gap in gaps.items()]
        return math.exp(sum(logs) / 4)

    first, second, third = sorted(machines, key=lambda n: sum(speed(n, m) < 1 for m in machines))
    bars = {name: speed(name, first) for name in machines}
    if bars[third] > bars[second]:
        bars[third] = bars[second] * speed(third, second)
    compare(trueline, **machines)
    for baseline in ["one", "three"]:
        wanted = {n: bar / bars[baseline] for n, bar in bars.items()}
        got = bars_in(page_of(trueline, "--baseline", baseline))["Overall"]
        assert got == pytest.approx(wanted, rel=0.006)


def test_a_device_counts_with_its_best_right_result(trueline):
    wrong = {"status": "wrong", "reason": "off", "work": "w"}
    with Store(trueline.folder, version=2) as store:
        add_machine(store, "a", {"cpu": cases_of({"w": [9, 1]}), "torch": cases_of({"w": [1, 9]})})
        add_machine(store, "b", {"cpu": cases_of({"w": [3, 3]}), "torch": {"w/0": wrong}})
        add_machine(
            store, "c", {"cpu": cases_of({"w": [6, 6]}), "torch": {"w/0": wrong, "probe": 1}}
        )
    page = page_of(trueline)
    assert bars_in(page) == dict.fromkeys(["Overall", "w"], {"a": 6, "b": 2, "c": 1})
    assert "On b, 1 result was wrong or failed" in words_in(page)


def test_a_lead_is_claimed_only_where_it_was_shown(trueline):
    noisy = {"noisy/0": timed(1, "noisy", low=0.001, high=900)}
    with Store(trueline.folder, version=2) as store:
        add_machine(store, "a", {"cpu": cases_of({"same": [1], "own": [1]}) | noisy})
        add_machine(store, "b", {"cpu": cases_of({"same": [1.01], "noisy": [3]})})
    text = words_in(page_of(trueline))
    assert "Noise could explain its lead over b." in text and "Choose" not in text
    assert "Only a has results for own. b and a are level at same." in text
    assert "It takes more rounds to be sure of the leader at noisy (a, 3.00x)." in text
    assert "3.00x too few rounds" in text


def test_work_with_no_case_in_common_is_not_ranked(trueline):
    with Store(trueline.folder, version=2) as store:
        for name, seconds in [("a", 1), ("b", 2)]:
            cases = cases_of({"w": [seconds]}) | {name: timed(9 / seconds, "apart")}
            add_machine(store, name, {"cpu": cases})
    page = page_of(trueline)
    assert bars_in(page) == {"Overall": {"a": 2, "b": 1}, "w": {"a": 2, "b": 1}, "apart": {}}
    assert "The devices have no case of it in common." in words_in(page)


def test_times_without_launches_are_not_ranked_against_those_with_them(trueline):
    with Store(trueline.folder, version=2) as store:
        add_machine(store, "ours", {"cuda": {"c": held(1e-6, 8e-6, "w")}}, gpus=["cuda"])
        add_machine(store, "theirs", {"torch-gpu": {"c": timed(4e-6, "w")}}, gpus=["torch-gpu"])
    page = page_of(trueline, "--baseline", "theirs")
    assert bars_in(page)["w"] == {"theirs": 1, "ours": 0.5}
    assert "cuda 8.00 us 0.500x" in words_in(page)
    assert "<title>cuda on ours: 8.00 us" in page


def test_gpu_servers_are_compared_in_the_precisions_that_their_processors_lack(trueline):
    with Store(trueline.folder, version=2) as store:
        for name, f32, fp8 in [("game", 1, 8), ("centre", 2, 1)]:
            gpu = cases_of({"f32": [f32] * 2, "fp8": [fp8] * 2})
            add_machine(store, name, {"cpu": cases_of({"f32": [50] * 2}), "cuda": gpu}, ["cuda"])
    assert bars_in(page_of(trueline))["Overall"] == {"centre GPU": 2, "game GPU": 1}


def test_money_energy_and_the_card(trueline):
    def machine(store, name, seconds, joules, price):
        metrics = {"sustained_seconds": seconds[0] * 1.25, "joules": joules, "watts": 300}
        metrics |= {"call_median_seconds": 0.002, "call_p99_seconds": 0.007}
        first = timed(seconds[0], "x", precision="f64", peak=3e12 / seconds[0], metrics=metrics)
        cases = cases_of({"x": [seconds[0]] * 2, "y": [seconds[1]] * 2}) | {"x/0": first}
        add_machine(store, name, {"cpu": cases}, price=price)

    with Store(trueline.folder, version=2) as store:
        machine(store, "dear", (1, 1), 40, 6000)
        machine(store, "cheap", (9, 1), 10, 1000)
    page = page_of(trueline)
    assert bars_in(page)["Overall, for the money"] == {"cheap": 2, "dear": 1}
    assert bars_in(page)["For each joule"] == {"cheap": 4, "dear": 1}
    text = words_in(page)
    assert "For the money, cheap does 2.00x as much as dear." in text
    assert "For the money, choose dear instead for x (1.50x partly under sustained load)." in text
    assert (
        "dear 3.00x overall processor f64 peak 3.00 TFLOP/s bandwidth not measured memory 64 GiB "
        "cores used 8 power 300 W sustained rate 80% machine's price 6000"
    ) in text
    assert "x/0 cpu on dear 1.25 s 80% 2.00 ms 7.00 ms 40.0 J 300 W" in text


def test_what_may_mislead_stands_beside_each_ratio(trueline):
    slowed = cases_of({"w": [5]}, metrics={"handicap": "SSE3 kernels"})
    crowded = cases_of({"w": [2]}, metrics={"too_many_threads": "8 on 2", "busy": 1})
    with Store(trueline.folder, version=2) as store:
        add_machine(store, "a", {"openblas": slowed, "cpu": cases_of({"w": [1]})})
        add_machine(store, "b", {"cpu": crowded})
    text = words_in(page_of(trueline, "--baseline", "openblas on a"))
    assert re.search(r"cpu 1.00 s 5.00x \[\S+ \S+ baseline handicapped", text)
    assert re.search(r"2.50x \[\S+ \S+ too many threads, machine busy; baseline handicapped", text)
    assert "5.00x the speed of openblas (baseline handicapped)" in text
    assert "Choose a for w (2.00x†)" in text
    assert "Speed-up over openblas on a (handicapped)" in text
    assert "On a, a library ran without its best kernels for 1 of 2 results." in text


def test_nodes_that_fall_behind_are_named_and_the_rest_are_one_card(trueline):
    def node(store, name, memory, gpu=True, **columns):
        backends = {"cpu": cases_of({"sums": [1, 1]}) | cases_of({"memory": [memory]}, **columns)}
        backends |= {"cuda": cases_of({"sums": [0.1, 0.1]})} if gpu else {}
        add_machine(store, f"rack/{name}", backends, ["cuda"], target="rack", node=name)

    with Store(trueline.folder, version=2) as store:
        for number in range(5):
            node(store, f"n{number}", 1 + number / 100)
        node(store, "half", 2.06)
        node(store, "bare", 1, gpu=False)
        node(store, "noisy", 1.3, low=0.7, high=2)
    page = page_of(trueline)
    nodes = words_in(re.search(r'class="finding nodes.*?</table>', page, re.DOTALL)[0])
    assert "3 of 8 nodes fall behind their like." in nodes
    assert re.search(
        r"bare Graphics no right result any work half processor 0.495x .* memory ", nodes
    )
    assert re.search(r"noisy processor 0.785x .* may be noise$", nodes)
    assert not re.search(r"\bn\d", nodes)
    assert len(re.findall(r"in n\d, the median of 8 nodes", page)) == page.count('"device ') == 2


OVERPRINTED = """
const found = [];
for (const svg of document.querySelectorAll("svg")) {
  const texts = [...svg.querySelectorAll("text")].filter((text) => text.textContent.trim());
  const boxes = texts.map((text) => text.getBoundingClientRect());
  boxes.forEach((a, i) => boxes.slice(0, i).forEach((b, k) => {
    const wide = Math.min(a.right, b.right) - Math.max(a.left, b.left);
    const high = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
    if (wide > 0 && high > a.height / 4) found.push([texts[i].textContent, texts[k].textContent]);
  }));
}
return found;
"""
SCROLLED = """
return [document.documentElement, ...document.querySelectorAll(arguments[0])]
  .filter((part) => part.scrollWidth > part.clientWidth + 1)
  .map((part) => part.innerText.slice(0, 80));
"""


def fill_three_machines(store):
    draw = random.Random(1)
    long_name = "optimizer/algorithm=adamw/size=2097152/tensors=4/threads=all"
    for machine in ["Intel(R) Xeon(R) Gold 6338", "epyc-9654-rack-12", AWKWARD]:
        backends = {}
        for backend in ["cpu", "openblas", "torch"]:
            cases = {long_name: timed(draw.uniform(1e-4, 1), "steps", low=1e-9, high=1e3)}
            for index, name in enumerate(["mxfp4", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp8", "mxint8"]):
                cases[f"mx/format={name}"] = timed(
                    10 ** draw.uniform(-7, 0),
                    "quantizing",
                    params={"format": name},
                    numerics={"bits_per_weight": 4 + index // 3, "sqnr_db": 18 + index**4 / 20},
                    metrics={"busy": draw.random() < 0.3, "handicap": "old" * (backend == "torch")},
                )
            backends[backend] = cases
        add_machine(store, machine, backends, price=draw.randint(1, 9))


def test_three_machines_with_three_back_ends_in_a_browser(trueline, browser):
    def show(folder, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.get((trueline.folder / folder / "index.html").as_uri())
        browser.execute_script("document.querySelectorAll('.part').forEach((d) => d.open = true)")

    def each(selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
        return browser.execute_script(script, selector)

    with Store(trueline.folder, version=2) as store:
        fill_three_machines(store)
    trueline("report")
    trueline("report", "--baseline", "torch on epyc-9654-rack-12", "--out", "other")
    show("other", 1280)
    worked_out_in_c = each(".matrix td", "e.innerText")
    show("report", 1280)
    assert browser.execute_script(SCROLLED, ".scroll") == []
    assert browser.execute_script(OVERPRINTED) == []
    assert browser.execute_script("return [window.ran, document.images.length]") == [None, 0]
    assert max(each(".advice, .device", "e.getBoundingClientRect().bottom")) < 800

    columns = "[...e.querySelectorAll('i')].map((i) => i.className.split(' '))"
    marks = each(".matrix .median td", columns)
    assert [[colour for colour, _ in cell] for cell in marks] == [
        [f"colour{i}"] * 3 for i in range(3)
    ]
    assert [[shape for _, shape in cell] for cell in marks] == [["shape0", "shape1", "shape2"]] * 3

    green = each(".overview .good p b", "getComputedStyle(e).color")[0]
    colours = each(":is(.matrix, .bars, .devices, svg) *", "getComputedStyle(e).color")
    assert green not in colours

    assert each(".matrix td", "e.innerText") != worked_out_in_c
    browser.find_element("css selector", ".matrix select").send_keys("torch on epyc")
    assert each(".matrix td", "e.innerText") == worked_out_in_c

    show("report", 360)
    assert browser.execute_script(SCROLLED, ".matrix .scroll, .bars, .device, .facts .scroll") == []


def test_long_host_names_wrap_above_the_cases(trueline, browser):
    names = [f"node{i}.{'rack17.compute.internal.' * 3}com" for i in range(3)]
    compare(trueline, **{name: {"w": [1 + i]} for i, name in enumerate(names)})
    size = {"width": 1280, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.get((trueline.folder / "report/index.html").as_uri())
    assert browser.execute_script(SCROLLED, ".matrix .scroll") == []


def test_compare_judges_like_against_like_and_says_what_may_mislead(trueline):
    ours = held(1e-6, 8e-6, "w") | {"metrics": {"launched_seconds": 8e-6}}
    theirs = timed(4e-6, "w", metrics={"handicap": "old kernels"})
    with Store(trueline.folder, version=2) as store:
        add_machine(store, "a", {"cuda": {"c": theirs}})
        add_machine(store, "b", {"cuda": {"c": ours}})
    text = " ".join(trueline("compare", 1, 2, status=None).stdout.split())
    assert "+100% 4.00 us 8.00 us" in text
    assert "both times include their launches; for base, a library ran without its best" in text
