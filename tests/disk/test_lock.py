import threading
import time

from boundmem.disk.lock import locked


def test_a_writer_that_takes_the_lock_again_at_once_lets_a_waiting_one_in(tmp_path):
    path, turns, stop = tmp_path / "lock", [], threading.Event()
    is_held = threading.Event()

    def write_without_pause():
        while not stop.is_set():
            with locked(path):
                turns.append(None)
                is_held.set()
                time.sleep(0.03)

    writer = threading.Thread(target=write_without_pause)
    writer.start()
    try:
        for _ in range(5):
            is_held.clear()
            is_held.wait()
            before = len(turns)
            with locked(path):
                assert len(turns) - before < 10
    finally:
        stop.set()
        writer.join()
