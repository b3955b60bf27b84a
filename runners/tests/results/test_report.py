"""The report: its words and files, and its behaviour in a browser."""

import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from machines import bars_in
from projects import QUICK, SLOW, write_script, write_suite
from stores import Store

AWKWARD = """=</script><img src=x onerror="ran=1">'`touch ran`@x_{y} 5%s \\"""


def fill(folder):
    """The laptop's best takes 2, 4 and 8 times the server's, and its GPU 3 times."""
    with Store(folder) as store:
        for i in range(12):
            store.run({"cpu": {"past": 1e-3 if i < 6 else 2e-3}}, commit=f"c{i}", machine="old")
        sizes = {"a": 1e-6, "b": 2e-3, AWKWARD: 3.0}
        wrong = {"status": "wrong", "reason": "off by one"}
        store.run(
            {"cpu": sizes, "torch": {"a": wrong, "b": 1, AWKWARD: 4}},
            machine="server",
            hardware={"cpu": "Big", "cores": 64, "architecture": "x86_64"},
        )
        store.run(
            {
                "cpu": {"a": 2e-6, "b": 1, AWKWARD: 24, "own": 1},
                "torch": {"a": 1, "b": 8e-3, AWKWARD: 99},
                "opencl": {name: 3 * seconds for name, seconds in sizes.items()},
            },
            machine="laptop",
            hardware={"cpu": "Small", "cores": 4, "architecture": "x86_64"},
            devices={"opencl": "graphics"},
            properties={"opencl": {"portable_kernels": True}},
        )


def words_of(trueline, *args):
    trueline("report", *args)
    page = (trueline.folder / "report/index.html").read_text()
    return re.sub(r"\s+", " ", re.sub(r"<[^>]*>", "", page.replace("</t", " </t")))


def test_the_page_begins_with_plain_words_and_ranks_devices_by_their_best(trueline):
    fill(trueline.folder)
    with_history = words_of(trueline)
    assert "a is wrong on torch (server)" in with_history
    assert "past on cpu (old) became 2.00x slower at c6" in with_history
    text = words_of(trueline, 13, 14, "--baseline", "server")
    assert "server is the fastest overall: 3.00x as fast as laptop graphics" in text
    assert "On laptop graphics, only untuned portable kernels ran." in text
    overall = bars_in((trueline.folder / "report/index.html").read_text())["Overall"]
    assert overall == {"server": 1, "laptop graphics": 0.333, "laptop processor": 0.25}
    differences = text[text.index("What differs") : text.index("Speed", text.index("What differs"))]
    assert "cores 4 64" in differences and "architecture" not in differences
    assert "is called 'phone'" in trueline("report", "--baseline", "phone", status=2).stderr


def test_machines_are_named_apart_and_programs_do_not_stop_their_ranking(trueline):
    xeon = "Intel(R) Xeon(R) Gold 6338, 64 cores, 512 GiB"
    with Store(trueline.folder) as store:
        for machine, seconds in [("gpu", 1), ("gpu2", 2), (xeon, 4)]:
            backends = {"cpu": {"a": seconds}, "none": {"program": 1}}
            store.run(backends, machine=machine, devices={"none": ""})
    text = words_of(trueline)
    assert "gpu is the fastest overall: 2.00x as fast as gpu2" in text
    assert "cpu on Intel(R) Xeon(R) Gold 6338 " in text


def test_only_shared_cases_are_a_contest(trueline):
    with Store(trueline.folder) as store:
        store.run({"cpu": {"a": 1, "b": 1, "c": 1}, "torch": {"a": 2}})
        store.run({"cpu": {"d": 1}, "torch": {"e": 1}})
    assert "cpu is clearly the fastest in 1 of 1 shared case." in words_of(trueline, 1)
    assert "Side by side" not in words_of(trueline, 2)


def test_formats_are_named_in_the_plot_of_error_against_size(trueline):
    formats = ["mxfp4", "mxint8"]
    cases = [{"workload": "mx-quantize", "rows": 2, "cols": 64, "matrix": {"format": formats}}]
    trueline("run", trueline.suite(["cpu"], cases), "--rounds", 1)
    assert "Worst error" not in words_of(trueline, "--plots", "svg")
    (picture,) = (trueline.folder / "report/plots").glob("*error-against-size.svg")
    assert all(f">{name}<" in picture.read_text() for name in formats)
    assert re.search(r"^8.25 .* # .*format=mxint8", picture.with_suffix(".dat").read_text(), re.M)


def test_a_gate_is_shown(trueline):
    for side, body in [("old", QUICK), ("new", SLOW)]:
        write_script(trueline.folder / side / "program", body)
    write_suite(trueline.folder / "new/s.yaml", [{"name": "nap", "run": ["./program"]}])
    trueline("gate", "new/s.yaml", "--base", "old", "--head", "new", status=1)
    text = words_of(trueline)
    assert re.search(
        r"What regressed.*Fail: 1 slower.nap: slower \+.*Head new .* against base old", text
    )
    assert "Measured on this side: 1 case, 1 result: 1 ok" in text


def test_agreement_names_who_has_the_same_bits(trueline):
    def result(bits, **params):
        return {"median": 1, "input_hash": "i", "output_hash": bits, "params": params}

    own = {"a": result("x", fused=True), "b": result("x", fused=False), "c": result("z", lr=2)}
    with Store(trueline.folder) as store:
        store.run({"cpu": own, "torch": {"a": result("y", fused=True)}})
    assert "made cpu = cpu fused=false ≠ torch a " in words_of(trueline)


@pytest.mark.parametrize(
    "ending, start", [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_plots_come_as_files_that_can_be_drawn_again(trueline, ending, start):
    fill(trueline.folder)
    trueline("report", 13, 14, "--plots", ending)
    folder = trueline.folder / "report/plots"
    scripts = sorted(folder.glob("*.gp"))
    assert len(scripts) == (trueline.folder / "report/index.html").read_text().count("<svg")
    scripts[0].with_suffix(f".{ending}").unlink()
    subprocess.run(["gnuplot", scripts[0].name], cwd=folder, check=True)
    for script in scripts:
        assert script.with_suffix(f".{ending}").read_bytes().startswith(start)
    assert not list(trueline.folder.rglob("ran"))
    if ending == "svg":
        drawn = "".join(ElementTree.parse(scripts[0].with_suffix(".svg")).getroot().itertext())
        assert AWKWARD[:50] in drawn


def test_without_gnuplot_the_tables_come_with_a_note(trueline):
    fill(trueline.folder)
    assert "gnuplot is not on the PATH" in trueline("report", env={"PATH": "/none"}).stderr
    assert "median of the cases" in (trueline.folder / "report/index.html").read_text()
    trueline("report", "--plots", "png", env={"PATH": "/none"}, status=3)
    assert "svg, png or pdf" in trueline("report", "--plots", "gif", status=2).stderr


def test_in_a_browser(trueline, browser):
    def find(selector):
        return browser.find_element("css selector", selector)

    def texts(selector):
        return [e.text for e in browser.find_elements("css selector", selector) if e.is_displayed()]

    def emulate(what, **settings):
        browser.execute_cdp_cmd(f"Emulation.{what}", settings)

    fill(trueline.folder)
    trueline("report", "--baseline", "torch on server", "--out", "other")
    browser.get((trueline.folder / "other/index.html").as_uri())
    worked_out_in_c = texts(".matrix td")

    trueline("report")
    browser.get((trueline.folder / "report/index.html").as_uri())
    assert texts(".matrix td") != worked_out_in_c
    find(".matrix select").send_keys("torch on server")
    assert texts(".matrix td") == worked_out_in_c
    assert browser.execute_script("return [window.ran, document.images.length]") == [None, 0]
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []

    table = "#run-0 > details:last-of-type"
    find(f"{table} thead th:nth-child(3) button").click()
    times = [
        "2.00 us",
        "3.00 us",
        "6.00 ms",
        "8.00 ms",
        *["1.00 s"] * 3,
        "9.00 s",
        "24.0 s",
        "99.0 s",
    ]
    assert texts(f"{table} td:nth-child(3)") == times
    find(f"{table} input").send_keys("TORCH onerror")
    assert texts(f"{table} tbody th") == [AWKWARD]

    link = find("#run-1 tr.case a").get_attribute("href")
    assert not find("#run-1").is_displayed()
    browser.get(link)
    assert find("tr:target").is_displayed()

    backgrounds = set()
    for scheme in ["light", "dark"]:
        emulate("setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        backgrounds.add(find("body").value_of_css_property("background-color"))
    assert len(backgrounds) == 2
    emulate("setDeviceMetricsOverride", width=360, height=700, deviceScaleFactor=2, mobile=True)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360


def test_each_case_s_command_runs_it_alone(trueline):
    names = ["a", "a b", "[ab]*", "it's `a`", "!a"]
    write_suite(trueline.folder / "my suite.yaml", [{"name": n, "run": ["true"]} for n in names])
    trueline("run", "my suite.yaml", "--rounds", 1, "--filter", "a", "--label=it's mine")
    trueline("report")
    page = (trueline.folder / "report/index.html").read_text()
    commands = re.findall(r"</a>(<pre>.*?</pre>)", page)
    path = {"PATH": f"{trueline.build}:{os.environ['PATH']}"}
    for name, command in zip(names, commands, strict=True):
        script = ElementTree.fromstring(command).text
        subprocess.run(script, shell=True, cwd=trueline.folder, env=path, check=True)
        assert [result["case"] for result in trueline.results("export")] == [name]
