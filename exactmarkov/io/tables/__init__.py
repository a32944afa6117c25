"""The one grammar for tables: a matrix or an edge list, as people and programs write them."""

from exactmarkov.io.tables import bracketed, delimited, latex, printed
from exactmarkov.io.tables.cells import Matrix
from exactmarkov.io.tables.edges import EdgeList


def written_table(text: str, columns: bool = False) -> Matrix | EdgeList:
    r"""Find the table in a text. `columns` says that a transposed matrix is expected.

    Examples
    --------
    >>> for pasted in "P = [1 0; 1/2 1/2]", "{{1, 0}, {1/2, 1/2}}", "1\t0\n1/2\t1/2":
    ...     print([cell.text for cell in written_table(pasted).entries.values()])
    ['1', '0', '1/2', '1/2']
    ['1', '0', '1/2', '1/2']
    ['1', '0', '1/2', '1/2']
    """
    if latex.has_table(text):
        return latex.from_latex(text, columns)
    found = printed.from_own_table(text) or bracketed.from_brackets(text, columns)
    return found or delimited.from_delimited(*printed.as_delimited(text))
