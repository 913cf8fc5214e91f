"""Writes every stage's picture to a folder, with one page that ties them together."""

from html import escape
from pathlib import Path

from streamtext import geometry
from streamtext.inspection import bell, guided, zhu
from streamtext.inspection.figures import Key
from streamtext.outputs.files.file import save
from streamtext.outputs.files.report import PAGES
from streamtext.outputs.targets import check_file
from streamtext.settings import Settings
from streamtext.sources.pictures import load_picture

INDEX = "index.html"
MAX_PIXELS = 1920 * 1080  # larger pictures are reduced, since no figure shows more detail
SECTIONS = {
    "The default detector": guided.plates,
    "Zhu et al.: clustering": zhu.plates,
    "Bell: hog and graph": bell.plates,
}


def _key(key: Key) -> str:
    entries = (
        "".join(f'<i style="background: {colour}"></i>' for colour in colours) + escape(meaning)
        for meaning, colours in key.items()
    )
    return f'<div class="key dim">{"".join(f"<span>{entry}</span>" for entry in entries)}</div>'


def write_inspection(picture: Path, folder: Path, settings: Settings, force: bool) -> Path:
    """Returns the page's path. Nothing is written unless all of it may be."""
    image, _ = geometry.reduced(load_picture(picture), MAX_PIXELS)
    check_file(folder / INDEX, [picture], force)
    files, links, body = {}, [], []
    for number, (heading, plates) in enumerate(SECTIONS.items()):
        links.append(f'<a href="#part-{number}">{heading}</a>')
        body.append(f'<h2 id="part-{number}">{heading}</h2>')
        for name, title, caption, png, key in plates(image, settings):
            files[f"{name}.png"] = png
            body.append(
                f'<figure class="panel"><figcaption><b>{title}</b><p>{caption}</p>'
                f"{_key(key)}</figcaption>"
                f'<a href="{name}.png"><img src="{name}.png" alt="{title}"></a></figure>'
            )
    page = (PAGES / "inspection.html").read_text(encoding="utf-8")
    style = (PAGES / "style.css").read_text(encoding="utf-8")
    parts = {"name": escape(picture.name), "links": " ".join(links), "body": "\n".join(body)}
    files[INDEX] = page.format(style=style, **parts).encode(errors="replace")
    for name in files:
        check_file(folder / name, [picture], force)
    for name, data in files.items():
        save(folder / name, data, force)
    return folder / INDEX
