"""Made-up runs of a suite that names its kinds of work, and reading their pages."""

import html
import re

HOST = {
    "cores": 8,
    "memory_gib": 64,
    "l1d_bytes": 1 << 15,
    "l2_bytes": 1 << 20,
    "l3_bytes": 1 << 25,
}


def timed(seconds, work, **columns):
    return {"median": seconds, "work": work, "params": {"threads": 8}, **columns}


def held(seconds, launched, work):
    bounds = {"launched_low": launched * 0.98, "launched_high": launched * 1.03}
    return timed(seconds, work, held=1, launched_median=launched, **bounds)


def cases_of(times, **columns):
    """`times` maps each kind of work to its cases' seconds."""
    return {
        f"{work}/{index}": timed(seconds, work, **columns)
        for work, each in times.items()
        for index, seconds in enumerate(each)
    }


def add_machine(store, name, backends, gpus=(), **keys):
    devices = {backend: "Graphics" for backend in gpus}
    keys = {"hardware": HOST, "environment": {"usable_cores": 8}, "machine": name, **keys}
    store.run(backends, devices=devices, gpus=gpus, **keys)


def page_of(trueline, *args):
    trueline("report", *args)
    return (trueline.folder / "report/index.html").read_text()


def words_in(markup):
    spaced = re.sub(r"</(t[dh]|d[td]|div|li|p|h\d|header|figcaption)>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", spaced)).split())


def bars_in(page):
    """Maps the title of each group of bars to its devices' figures, from the top down."""
    part = re.search(r'<div class="bars">.*?\n</div>', page, re.DOTALL)[0]
    row = r'<span>([^<]*)</span><span class="track">.*?class="ratio">([^<]*)x'
    return {
        re.search("<b>(.*?)</b>", figure)[1]: {n: float(x) for n, x in re.findall(row, figure)}
        for figure in part.split("<figure")[1:]
    }
