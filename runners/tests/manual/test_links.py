"""Every link in the manual, and every page that the code names, leads somewhere."""

import re

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SOURCE_FOLDERS = ("ci", "engine", "reports", "results", "runners", "suites")


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page):
    """Names each heading as GitHub does."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(path, anchor):
    return path.exists() and (not anchor or anchor in anchors_of(path))


def links_of(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose_of(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


def test_links_resolve():
    broken = [
        f"{page.relative_to(ROOT)}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links_of(page)
        if not resolves(path, anchor)
    ]
    assert not broken, "\n".join(broken)


def test_every_page_is_linked_from_another():
    linked = {path for page in PAGES for path, _ in links_of(page) if path != page}
    assert [page.name for page in PAGES[1:] if page not in linked] == []


def test_source_files_that_the_manual_names_exist():
    """Leaves out files that the reader is to write: those above a block, or with NAME in them."""
    pattern = rf"`((?:{'|'.join(SOURCE_FOLDERS)})/[a-z0-9_./-]*)`(?!:\n)"
    named = [(page, path) for page in PAGES for path in re.findall(pattern, prose_of(page))]
    assert named
    assert [f"{page.name}: {path}" for page, path in named if not (ROOT / path).exists()] == []


def test_pages_that_the_code_names_exist():
    files = [file for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*")]
    named = [
        (file, path, anchor)
        for file in files
        if file.is_file() and file.suffix != ".pyc"
        for path, anchor in re.findall(
            r"\b(docs/[\w/-]+\.md)#?([\w-]*)", file.read_text(errors="replace")
        )
    ]
    assert named
    broken = [
        f"{file}: {path}" for file, path, anchor in named if not resolves(ROOT / path, anchor)
    ]
    assert not broken, "\n".join(broken)
