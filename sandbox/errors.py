"""Why a diff got no verdict. None of these is ever a reward."""


class GraderError(RuntimeError):
    """The grader gave no verdict, through no fault of the diff."""


class GraderBusy(GraderError):
    """Every worker and every place in the queue is taken."""


class GraderUnavailable(GraderError):
    """This machine cannot confine untrusted code."""


class GraderFault(GraderError):
    """The grader itself failed during this grade."""
