"""The entry point: picks the command, and turns every failure into one message and an exit status."""

import difflib
import gc
import sys
from pathlib import Path

import click

from recsure.errors import InputError
from recsure_tui.cli import data, evaluation, launch, process, users
from recsure_tui.cli.console import say
from recsure_tui.cli.options import with_version

COMMANDS = [
    *(launch.app, data.inspect, data.fetch),
    *(users.neighbours, users.recommend, users.predict, users.explain, users.item),
    *(evaluation.reliability, evaluation.audit, evaluation.compare, evaluation.tune, evaluation.split),
]


class Commands(click.Group):
    """Anything that is no command is meant for the app."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing or (args and args[0] in (*self.commands, "-h", "--help", "--version")):
            return super().parse_args(ctx, args)
        if args and not Path(args[0]).exists() and (near := difflib.get_close_matches(args[0], self.commands, 1, 0.75)):
            raise click.UsageError(f"{args[0]!r} is neither a file nor a command. Did you mean {near[0]}?")
        return super().parse_args(ctx, ["app", *args])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=Commands,
    commands=COMMANDS,
    subcommand_metavar="[DATA] | COMMAND DATA [OPTIONS]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@with_version
def cli() -> None:
    """See how far a recommender can be trusted.

    `recsure DATA` opens the terminal app; `recsure app --help` lists its options. DATA is a ratings file, a data
    set's folder or archive, - for standard input, sample:films (synthetic, the default) or sample:paper.
    """


def run(arguments: list[str]) -> int:
    try:
        return cli.main(arguments, "recsure", standalone_mode=False, obj=arguments) or 0
    except click.ClickException as error:
        say(f"recsure: {error.format_message().rstrip('.')}. See --help")
    except (InputError, OSError) as error:
        say(f"recsure: {error}")
    except MemoryError:
        say("recsure: out of memory. Try --min-user-ratings, --min-item-ratings or a smaller -k")
        return 1
    except click.Abort:
        return 130
    return 2


def main() -> None:
    process.open_streams()
    process.clean_up_on_signals()
    process.put_off_collecting()
    process.let_idle_threads_sleep()
    try:
        status = run(sys.argv[1:])
    finally:
        process.flush_streams()
    if status == 130:
        process.exit_at_once(status)
    gc.freeze()  # nor is there any point in collecting on the way out
    sys.exit(status)
