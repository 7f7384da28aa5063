import pandas as pd

from app.client.results.formats import as_latex, as_markdown

TABLE = pd.DataFrame({"a_b": ["[x] | 50% & $y$\n\\input{z}", None], "mae": [0.123456, 12345.6]})


def test_markdown_keeps_text_as_text():
    assert as_markdown(TABLE).splitlines() == [
        "| a_b | mae |",
        "| --- | --: |",
        r"| \[x\] \| 50% \& \$y\$\\n\\input{z} | 0.1235 |",
        "|  | 12346 |",
    ]


def test_latex_keeps_text_as_text():
    lines = as_latex(TABLE).splitlines()
    assert (lines[0], lines[2]) == (r"\begin{tabular}{lr}", r"a\_b & mae \\")
    assert lines[4] == (
        r"{[}x] \textbar{} 50\% \& \$y\$\textbackslash{}n\textbackslash{}input\{z\} & 0.1235 \\"
    )
