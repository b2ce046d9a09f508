"""Commands that learn laws and score them."""

from __future__ import annotations

from typing import Any

import click

from causal_asp.cli.shared import (
    Output,
    check_output,
    command,
    gap_option,
    jobs_option,
    knowledge_options,
    load_domain,
    output_option,
    seed_option,
    time_limit_option,
)
from causal_asp.errors import abridged

_MOST_LINES_BESIDE_A_FILE = 200


@command
@click.argument("data")
@output_option("the domain")
@gap_option
@knowledge_options
@click.option(
    "--method", default="default", metavar="NAME", help="default, exact, elimination, exception-list or transparent."
)
@click.option("--solver", type=click.Choice(["sat", "clingo"]), default="sat", help="For the exact method.")
@click.option("--kind", type=click.Choice(["mechanism", "summary"]), help="From a slow sensor. Default: the better.")
@click.option("--noisy/--clean", default=None, help="Whether the data have errors. Default: decide from the data.")
@time_limit_option()
@seed_option()
@jobs_option
def learn(data: str, output: str | None, gap: str | None, **options: Any) -> Output:
    """Learn the simplest laws that explain a table of observations."""
    import causal_asp as ca
    from causal_asp.formats.domains import WRITERS
    from causal_asp.formats.files import handler

    check_output(output, data, options["constraints"], options["prior"])
    write = output and handler(WRITERS, output, "write a domain")
    fit = ca.learn(ca.read_observations(data, gap), **options)
    if write:
        write(fit.domain, output)

    def text() -> str:
        lines = fit.law_lines()
        if output and len(lines) > _MOST_LINES_BESIDE_A_FILE:
            lines[_MOST_LINES_BESIDE_A_FILE:] = [f"... and {len(lines) - _MOST_LINES_BESIDE_A_FILE:,} more lines"]
        return "\n".join([*lines, "", fit.headline(), *fit.findings(), *([f"Wrote {output}."] if output else [])])

    return Output(text, fit.to_dict)


@command
@click.argument("domain")
@click.option("--against", "--data", metavar="FILE", required=True, help="The true domain, or a table of observations.")
@click.option("--count", default=10_000, show_default=True, help="Fresh states to draw from a true domain.")
@gap_option
@seed_option(1)
def score(domain: str, against: str, gap: str | None, **options: Any) -> Output:
    """Measure how well a domain predicts another, or observations."""
    import causal_asp as ca
    from causal_asp.formats.domains import is_domain_file

    model = load_domain(domain)
    truth = load_domain(against) if is_domain_file(against) else ca.read_observations(against)
    result = ca.score(model, truth, gap=gap, **options)
    worst = [f"{name} ({count})" for name, count in sorted(result.errors_by_fluent.items(), key=lambda item: -item[1])]
    return Output(
        lambda: f"{result}." + (f"\nErrors: {abridged(worst)}." if worst else ""),
        lambda: {"wrong": result.wrong, **vars(result)},
    )
