"""A DataFrame as a table for the docs. Columns whose name has a % are shown as percentages."""


def markdown(table, digits=4):
    def cell(name, value):
        if not isinstance(value, float):
            return str(value)
        if value != value:
            return ""
        return f"{100 * value:.1f}" if "%" in name else f"{value:.{digits}f}"

    rows = [[cell(*pair) for pair in row.items()] for row in table.to_dict("records")]
    lines = [list(table.columns), ["---"] * table.shape[1], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
