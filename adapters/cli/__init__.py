"""The command line, which wires everything together."""


def main() -> None:
    from adapters.cli.app import app

    app()
