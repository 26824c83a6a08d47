"""Independent jobs in this process, on local workers or on the user's executor."""

from leakybayes.parallel.jobs import check_workers, run_jobs
from leakybayes.parallel.pools import WorkerDiedError, connect, width

__all__ = ["WorkerDiedError", "check_workers", "connect", "run_jobs", "width"]
