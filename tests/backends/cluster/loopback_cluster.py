"""A real Dask cluster on loopback, whose workers are processes that a test can kill."""

import os
import subprocess
import sys

from distributed import Client, LocalCluster


class LoopbackCluster:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self._scheduler = LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        )
        self.address = self._scheduler.scheduler_address
        self.client = Client(self.address, set_as_default=False)

    def scale(self, workers):
        """Start workers until this many live. None shares a folder with the driver."""
        while len(self.alive()) < workers:
            home = self.folder / f"worker{len(self.processes)}"
            home.mkdir()
            command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address]
            command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
            command += ["--no-dashboard", "--no-nanny", "--nthreads", "1", "--memory-limit", "0"]
            environment = os.environ | {"OMP_NUM_THREADS": "1"}
            self.processes.append(
                subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL)
            )
        self.client.wait_for_workers(workers, timeout=120)

    def alive(self):
        return [process for process in self.processes if process.poll() is None]

    def kill_worker(self):
        process = self.alive()[0]
        process.kill()
        process.wait()

    def stop_scheduler(self):
        self.client.close()
        self._scheduler.close()

    def close(self):
        while self.alive():
            self.kill_worker()
        self.stop_scheduler()
