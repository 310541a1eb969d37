"""The one error that users are meant to see."""


class InputError(Exception):
    """Bad input. The command line prints it as one line and exits with status 2."""

    def __init__(self, source: object, cause: str, remedy: str) -> None:
        """`source` is the file, address or setting at fault."""
        super().__init__(str(source), cause, remedy)
        self.source, self.cause, self.remedy = str(source), cause, remedy

    def __str__(self) -> str:
        return " ".join(f"{self.source}: {self.cause}; {self.remedy}".splitlines())
