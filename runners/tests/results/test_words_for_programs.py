"""Users' programs are shown without the engine's words, and a failed gate without good news."""

import re

from projects import write_suite

ENGINE_WORDS = re.compile(r"\bnone\b|back.?end", re.IGNORECASE)


def text_of(page):
    return re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page.read_text())


def test_no_command_or_page_names_a_back_end(trueline, tmp_path):
    cases = [{"name": "works", "run": ["true"]}, {"name": "breaks", "run": ["sh", "script"]}]
    cases.append({"workload": "size", "name": "grows", "files": ["script"]})
    for side, script in {"base": "true", "head": "exit 10"}.items():
        write_suite(tmp_path / side / "bench.yaml", cases)
        (tmp_path / side / "script").write_text(script)
    gate = "gate head/bench.yaml --base base --head head --budget 1ms"
    for words in [
        "run base/bench.yaml --rounds 2",
        "run head/bench.yaml --rounds 2 --machine other",
        "verify head/bench.yaml",
        "compare 1 2",
        "history --all",
        "time -r2 true false",
        f"{gate} --markdown out.md --junit out.xml",
        "report --plots svg",
    ]:
        done = trueline(*words.split(), status=None)
        assert done.stdout and not ENGINE_WORDS.search(done.stdout + done.stderr), words
    for path in [*tmp_path.glob("report/plots/*.svg"), *tmp_path.glob("out.*")]:
        assert not ENGINE_WORDS.search(text_of(path)), path
    assert not ENGINE_WORDS.search(text_of(tmp_path / "report/index.html"))
    assert {result["backend"] for result in trueline.json("export")["results"]} == {"none"}


def test_a_page_has_no_good_news_for_a_failed_gate(trueline, tmp_path):
    for side, text in {"base": "small", "head": "much larger"}.items():
        write_suite(
            tmp_path / side / "bench.yaml", [{"workload": "size", "files": ["file"]}], defaults={}
        )
        (tmp_path / side / "file").write_text(text)
    trueline("gate", "head/bench.yaml", "--base=base", "--head=head", status=1)
    trueline("report")
    page = tmp_path / "report/index.html"
    assert "The newest gate failed" in text_of(page) and "Nothing" not in text_of(page)
    assert not re.search(r'class="(verdict )?good"', page.read_text())


def test_verify_explains_no_times(trueline):
    done = trueline("verify", "program", "--filter=whitening", "--backend=cpu")
    assert "1 ok" in done.stdout and "Times are" not in done.stdout
