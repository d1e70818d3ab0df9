"""The two ways a job fails. Each message names the cause and the remedy."""


class InputError(ValueError):
    """The user's file, setting or machine cannot do the job. Commands exit with 2."""


class CheckError(RuntimeError):
    """The job ran and its result failed a check, such as timing. Commands exit with 1."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)
