"""A service that locks its index for as long as it runs."""

import fcntl
import time

with open("index.lock", "w", encoding="utf-8") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    print("ready", flush=True)
    while True:
        time.sleep(5)
