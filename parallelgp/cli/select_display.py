"""What `select` prints of its result."""

from typing import Any

from parallelgp.cli.wording import counted, print_table, shown

RANKED_LINES = 60


def print_selection(result: dict[str, Any], seconds: float) -> None:
    ranking = result["ranking"]
    print(
        f"\nKept {len(result['kept']):,} of {counted(len(ranking), 'column')}, after"
        f" {counted(result['generations'], 'generation')} and {result['subsets']:,} subsets on"
        f" {counted(result['scored_rows'], 'row')} in {seconds:.1f} s:"
    )
    print_table(
        ["column", "kept", "among the best"],
        *(
            [shown(each["column"]), "yes" if each["kept"] else "no", f"{each['frequency']:.0%}"]
            for each in ranking[:RANKED_LINES]
        ),
    )
    if len(ranking) > RANKED_LINES:
        print(f"  and {len(ranking) - RANKED_LINES:,} more, in the result")
    for kind, noise in result["noise"].items():
        print(
            f"Noise: dropped {noise['removed']:,} of the {len(noise['columns']):,} {kind} columns"
        )
    if result["assessment"]:
        _print_assessment(result["assessment"])
    else:
        print("No rows were held out, so there is no accuracy to report.")


def _print_assessment(found: dict[str, Any]) -> None:
    print(
        f"\n{found['classifier'][0].upper()}{found['classifier'][1:]} on"
        f" {counted(found['test_rows'], 'held-out row')}, with 95% bootstrap intervals"
        f" (majority class: {found['majority_rate']:.1%}):"
    )
    sides = found["before"], found["after"]
    lines = [["accuracy", *(_percent(side["accuracy"]) for side in sides)]]
    if found["positive"] is None:
        for code, label in enumerate(found["classes"]):
            recalls = (_percent(side["recalls"][code]) for side in sides)
            lines.append([f"recall of {shown(label)}", *recalls])
    else:
        for name in "sensitivity", "specificity":
            title = f"{name} for {shown(found['positive'])}"
            lines.append([title, *(_percent(side[name]) for side in sides)])
    if found["after"]["categories"]:
        lines.append(["categories", *(f"{side['categories']:,.0f}" for side in sides)])
    print_table(["", "all columns", "kept columns"], *lines)
    change, low, high = (100 * found["change"][end] for end in ("estimate", "low", "high"))
    print(f"Change in accuracy: {change:+.1f} points ({low:+.1f} to {high:+.1f})")


def _percent(figure: dict[str, float] | None) -> str:
    return "{estimate:.1%} ({low:.1%} to {high:.1%})".format(**figure) if figure else "-"
