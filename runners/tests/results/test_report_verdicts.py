"""Made-up runs that could lead a buyer to the wrong machine."""

import random
import re

import pytest
from machines import HOST, add_machine, bars_in, cases_of, page_of, timed, words_in
from stores import Store

KINDS = "pqrstu"


def each(seconds, kinds=KINDS, **columns):
    return cases_of({kind: [seconds] for kind in kinds}, **columns)


def wrong(kinds):
    return {f"{kind}/0": {"status": "wrong", "reason": "off", "work": kind} for kind in kinds}


def page_for(trueline, **machines):
    """Each machine maps its back ends to their cases. All cost the same."""
    (trueline.folder / "trueline.db").unlink(missing_ok=True)
    with Store(trueline.folder, version=2) as store:
        for name, backends in machines.items():
            gpus = {"cuda", "torch-gpu"} & set(backends)
            add_machine(store, name, backends, gpus, price=1000)
    return page_of(trueline)


def headline(page):
    return words_in(re.search(r'class="headline">(.*?)</p>', page, re.DOTALL)[1])


def advice(page):
    return words_in(re.search(r'class="advice">(.*?)</ul>', page, re.DOTALL)[1])


def test_a_device_that_is_mostly_wrong_wins_nothing_overall(trueline):
    page = page_for(trueline, a={"cpu": each(2)}, b={"cpu": each(1, "p") | wrong("qrstu")})
    assert headline(page) == (
        "No device is fastest overall, since they got too little of the same work right. "
        "b was wrong or failed at 5 of 6 kinds of work."
    )
    assert "For the money" not in advice(page) and "Overall" not in bars_in(page)


def test_a_leader_with_a_wrong_answer_is_not_the_fastest_overall(trueline):
    page = page_for(trueline, a={"cpu": each(2)}, b={"cpu": each(1) | wrong("u")})
    assert headline(page) == (
        "b is ahead on only a part of the work: 2.00x as fast as a on 5 of 6 kinds of work. "
        "b was wrong or failed at u."
    )
    assert "For the money, on only a part of the work, b does 2.00x" in advice(page)


def test_a_gpu_that_ran_one_kind_does_not_stand_for_its_machine(trueline):
    page = page_for(trueline, a={"cpu": each(3), "cuda": each(0.1, "p")}, b={"cpu": each(1)})
    assert headline(page) == (
        "b is the fastest overall: 3.00x as fast as a CPU. a GPU shares too little work to be "
        "ranked. a GPU lacks cases of 5 of 6 kinds of work."
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_slow_third_machine_changes_nothing_between_two(trueline, seed):
    draw = random.Random(seed)
    two = {
        name: {"cpu": cases_of({k: [2 ** draw.uniform(-3, 3) for _ in range(3)] for k in KINDS})}
        for name in "ab"
    }
    slow = cases_of({kind: [500] * 3 for kind in KINDS})
    some = {name: slow[name] for name in draw.sample(sorted(slow), 4 * seed + 2)}
    alone, beside = page_for(trueline, **two), page_for(trueline, c={"cpu": some}, **two)
    for title, bars in bars_in(alone).items():
        got = bars_in(beside)[title]
        assert got["a"] / got["b"] == pytest.approx(bars["a"] / bars["b"], rel=0.015)
    choices = re.findall(r"Choose \w for .*?\)\.", advice(alone))
    assert choices and all(choice in advice(beside) for choice in choices)
    assert headline(beside).startswith(headline(alone).removesuffix("."))


def test_devices_that_beat_each_other_in_a_circle_get_no_advice(trueline):
    a, b = cases_of({"w": [1, 2]}), cases_of({"w": [16, 1]})
    b["w/2"], c = timed(1, "w"), {"w/1": timed(1.5, "w"), "w/2": timed(2, "w")}
    text = advice(page_for(trueline, a={"cpu": a}, b={"cpu": b}, c={"cpu": c}))
    assert "each loses to another, at w." in text and "Choose" not in text


def test_a_back_end_that_one_machine_lacks_decides_nothing(trueline):
    page = page_for(
        trueline,
        a={"cpu": each(1.1) | each(0.5, "r"), "torch": each(0.25, "pqr")},
        b={"cpu": each(1)},
    )
    assert headline(page).startswith("No device is shown to be fastest overall. a ran ")
    assert "(0.909x without torch). Its lead comes from torch, which b did" in headline(page)
    assert "overall; 0.909x without torch" in words_in(page)
    text = advice(page)
    assert "Choose a for r (4.00x; 2.00x without torch)." in text
    assert "No advice: a leads only through a back end that b did not run, at p (4.00x;" in text
    assert "For the money, no device is shown to be best." in text


def test_a_gpu_s_own_back_end_is_no_unfair_help(trueline):
    page = page_for(trueline, a={"cuda": each(1)}, b={"cpu": each(2)})
    assert headline(page) == "a is the fastest overall: 2.00x as fast as b."


def test_advice_goes_by_the_sustained_rate(trueline):
    hot = each(1, "p", metrics={"sustained_seconds": 4, "sustained_throttled": 1})
    cool = each(1.5, "p", metrics={"sustained_seconds": 2})
    page = page_for(trueline, a={"cpu": each(1.5) | cool}, b={"cpu": each(1) | hot})
    assert headline(page) == (
        "b is ahead only in short bursts: 1.50x† as fast as a. "
        "Under sustained load it keeps 25% of its first rate, and a keeps 75%."
    )
    assert "Choose a for p (2.00x† under sustained load)." in advice(page)
    assert "Choose b" not in advice(page)
    assert "On b, the device was throttled for 1 of 6" in words_in(page)
    assert "4.00 s 25%, throttled" in words_in(page)


def test_a_device_without_a_right_result_is_named(trueline):
    page = page_for(trueline, a={"cpu": each(3), "cuda": wrong(KINDS)}, b={"cpu": each(1)})
    assert headline(page) == (
        "b is the fastest overall: 3.00x as fast as a CPU. a GPU got no result right."
    )
    assert "a GPU no right result Graphics" in words_in(page)


def test_a_worker_on_the_host_joins_its_processor(trueline):
    with Store(trueline.folder, version=2) as store:
        store.run({"cpu": each(2), "numpy": each(1)}, devices={"numpy": "host"})
    page = page_of(trueline)
    assert page.count('"device ') == 1 and "Mostly fastest with numpy" in words_in(page)


def test_a_machine_that_was_held_to_some_cores_says_so(trueline):
    half = each(2, params={"threads": HOST["cores"] // 2, "all_threads": True})
    page = page_for(trueline, a={"cpu": each(1)}, b={"cpu": half})
    assert headline(page).endswith("2.00x† as fast as b. b used only 4 of 8 cores.")
    assert "cores used 4 of 8" in words_in(page)


def test_a_run_of_other_cases_leaves_the_others_compared(trueline):
    other = {"p/alone": timed(1, "p")}
    page = page_for(trueline, a={"cpu": each(1, "p")}, b={"cpu": each(2, "p")}, c={"cpu": other})
    assert headline(page) == (
        "a is the fastest overall: 2.00x as fast as b. c shares too little work to be ranked. "
        "c ran other cases than the rest for p, such as p/alone."
    )


def test_a_peak_from_a_busy_machine_is_marked(trueline):
    cases = each(1, "p", precision="f64", peak=1e12, metrics={"busy": 1})
    cases |= each(1, "q", precision="f32", peak=2e12)
    text = words_in(page_for(trueline, a={"cpu": cases}, b={"cpu": each(2, "pq")}))
    assert "f64 peak 1.00 TFLOP/s† f32 peak 2.00 TFLOP/s bandwidth" in text


def test_equal_machines_are_level_and_a_price_has_bounds(trueline):
    page = page_for(trueline, a={"cpu": each(1)}, b={"cpu": each(1)})
    assert headline(page) == "b and a are level overall."
    assert "For the money, b and a are level overall." in advice(page)
    for price in ["1e-320", "1e308"]:
        assert "is not a price" in trueline("report", "--price", f"a={price}", status=2).stderr
