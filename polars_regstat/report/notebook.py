"""What a notebook shows of a `Fit`. It reads no rows, and needs no script."""

from html import escape

from polars_regstat.report import across, markup, method, text
from polars_regstat.report.cautions import Cautions
from polars_regstat.report.contents import Contents
from polars_regstat.report.effects import Effects
from polars_regstat.report.hints import hints
from polars_regstat.report.overview import Overview
from polars_regstat.report.sections import Section, sections

_GROUPS = 12  # that are shown
_STYLE = """<style>
.regstat .grids { display: flex; flex-wrap: wrap; gap: 0 24px; }
.regstat .grid { max-width: 100%; }
.regstat .wide { overflow-x: auto; }
.regstat h3 { margin: 10px 0 2px; font-size: 1em; font-weight: 600; }
.regstat p { margin: 3px 0; }
.regstat table { margin: 0; table-layout: auto; }
.regstat :is(td, th) { text-align: right; white-space: nowrap; }
.regstat :is(td, th).t { text-align: left; }
.regstat summary { display: list-item; margin-top: 6px; cursor: pointer; }
.regstat .muted { opacity: 0.7; }
.regstat .note { padding-left: 8px; border-left: 3px solid #d9a441; }
.regstat .badge { padding: 0 6px; border: 1px solid #d9a441; border-radius: 8px; }
.regstat .bar { display: flex; max-width: 420px; height: 10px; background: #b8bec6; }
.regstat .bar span { background: #3b6ea5; }
</style>"""


def html(contents: Contents) -> str:
    shown = contents.head(_GROUPS)
    effects = Effects(shown)
    cautions = Cautions(effects)
    parts = [
        f"<p><code>{escape(method.formula(contents))}</code></p>",
        markup.paragraphs([method.subtitle(contents), text.variables_in_brief(contents)], "muted"),
        markup.paragraphs(hints(contents), "note"),
    ]
    if shown.size > 1:
        if shown.size == contents.size:
            parts.append(markup.paragraphs(across.opening(effects, cautions), "lead"))
        table = Overview(effects, cautions).text_table()
        parts.append(markup.table(table._replace(title="", rows=table.rows[:_GROUPS])))
    for _, section in zip(range(_GROUPS), sections(effects, cautions), strict=False):
        opening = "<details open>" if shown.size == 1 else "<details>"
        parts += [
            opening,
            markup.summary(section),
            markup.body(section, _bar(section)),
            "</details>",
        ]
    parts.append(markup.paragraphs(text.the_rest(contents, min(shown.size, _GROUPS)), "muted"))
    # The other two classes keep MathJax from reading dollar signs in labels.
    return f'{_STYLE}<div class="regstat tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _bar(section: Section) -> str:
    if section.explained is None:
        return ""
    bar = f'<div class=bar><span style="width: {section.explained:.1%}"></span></div>'
    return bar + markup.paragraphs([text.split(section.explained)], "muted")
