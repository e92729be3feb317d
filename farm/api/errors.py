"""What the API raises. A refusal by the game is not among them: that is a false `Result`."""


class FarmError(Exception):
    """The farm could not take a request or did not answer it. The base of the API's other errors."""


class UsageError(FarmError):
    """A bad config, target or argument. Nothing was changed."""


class NotRunningError(FarmError):
    """No farm is running for this config, or it has ended."""


class NotReadyError(FarmError):
    """The farm did not become ready in time, or a wanted account has failed."""


class NotInWorldError(FarmError):
    """What was asked for exists only while the account has a character in the world."""
