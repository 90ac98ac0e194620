"""Decides when the script has said all of its job, and hands the job to pgweir.

Under Flink a script may wait for ever once it has submitted. Here it is stopped where it waits, so that what
it meant to do after the job's end is not done before the job's start. It goes on only if it could submit more.
"""

from __future__ import annotations

import builtins
import signal
import sys
import threading
import time
from types import FrameType
from typing import NoReturn

from pyflink._pgweir import channel, outlook, places, recording, refusal, worker
from pyflink._pgweir.sql import Sql

_IDLE_SECONDS = 1  # of running on after its last statement, for a script that can submit no more
_PATIENCE_SECONDS = 30  # the same, for one that could
_MOST_WAITS = 100  # between two statements
_MOST_SUBMISSIONS = 1000  # far more than pgweir takes, so that it is pgweir that says so

_sleep = time.sleep
_input = builtins.input
_finishing = threading.Lock()
_waits_since = (0.0, 0)  # the time of the last statement, and the number of waits after it


def finish() -> NoReturn:
    """Hands the job over, and then answers calls of its functions until pgweir closes the link."""
    _finishing.acquire()  # never released: only one thread gets further
    refusal.handed_over = True
    time.sleep = _sleep
    builtins.input = _input
    sys.stderr.flush()
    job = {"lines": recording.as_message(recording.statements), "functions": worker.declarations()}
    channel.send(channel.encode({"job": job}))
    worker.serve()
    refusal.leave()


def _cut_short(why: str, place: places.Place) -> NoReturn:
    recording.note(f"the script {why}, so it is stopped here; the job is what it has submitted so far", place)
    finish()


def submit(statement: Sql) -> None:
    """Records a statement that would start a job in Flink."""
    is_repeat = any(recording.statements[number] == statement for number in recording.submissions)
    if is_repeat and outlook.is_in_while_loop(sys._getframe()):
        # The loop is there to start the job again after a failure, and has declared its tables again too.
        del recording.statements[recording.submissions[-1] + 1 :]
        _cut_short("submits the same statement again", places.here())
    recording.submissions.append(len(recording.statements))
    recording.record(statement)
    if len(recording.submissions) == 1:
        threading.Thread(target=_watch, daemon=True).start()
    if len(recording.submissions) == _MOST_SUBMISSIONS:
        finish()


def wait() -> None:
    """Stands for each way of waiting for the job. It returns at once, or never."""
    global _waits_since
    if not recording.submissions or refusal.handed_over:
        return
    if threading.current_thread() is not threading.main_thread():
        return
    if not outlook.may_submit_more(sys._getframe()):
        finish()
    since, waits = _waits_since
    waits = waits + 1 if since == recording.last_recorded_at else 1
    _waits_since = (recording.last_recorded_at, waits)
    if waits > _MOST_WAITS:
        _cut_short("keeps waiting", places.here())


def _is_waiting_for_job() -> bool:
    in_main_thread = threading.current_thread() is threading.main_thread()
    return bool(recording.submissions) and in_main_thread and not refusal.handed_over


def _sleep_or_wait(seconds: float, /) -> None:
    if _is_waiting_for_job():
        wait()
    else:
        _sleep(seconds)


def _input_or_wait(prompt: object = "", /) -> str:
    if not _is_waiting_for_job():
        return _input(prompt)
    wait()
    return ""


def intercept_waits() -> None:
    time.sleep = _sleep_or_wait  # type: ignore[assignment]
    builtins.input = _input_or_wait


def _watch() -> None:
    """Ends a script that runs on, or blocks, in some way that is not intercepted."""
    main_thread = threading.main_thread().ident or 0
    while not refusal.handed_over:
        _sleep(_IDLE_SECONDS / 4)
        idle = time.monotonic() - recording.last_recorded_at
        if idle < _IDLE_SECONDS or refusal.handed_over:
            continue
        frame = sys._current_frames()[main_thread]
        if _is_recording(frame):
            continue
        if outlook.may_submit_more(frame) or _other_threads_may_submit():
            if idle < _PATIENCE_SECONDS:
                continue
            recording.note(
                f"the script has added nothing for {_PATIENCE_SECONDS} s, so it is stopped here; "
                "the job is what it has submitted so far",
                places.place_of(frame),
            )
        _stop_main_thread(main_thread)


def _is_recording(frame: FrameType | None) -> bool:
    """Reports whether a thread is inside this package, where it may be talking to pgweir."""
    while frame is not None and not places.is_users(frame.f_code.co_filename):
        if frame.f_code.co_filename.startswith("<pyflink/") and frame.f_code.co_name not in ("launch", "_run"):
            return True
        frame = frame.f_back
    return False


def _other_threads_may_submit() -> bool:
    frames = sys._current_frames()
    others = [thread for thread in threading.enumerate() if not thread.daemon and thread is not threading.main_thread()]
    return any(outlook.may_submit_more(frames[thread.ident]) for thread in others if thread.ident in frames)


def _stop_main_thread(main_thread: int) -> NoReturn:
    # A signal's handler takes the main thread over, so that a busy loop there doesn't slow the functions.
    if sys.platform != "win32":
        signal.pthread_kill(main_thread, signal.SIGUSR2)
        _sleep(_IDLE_SECONDS)
    finish()


def _take_over(number: int, frame: FrameType | None) -> None:
    if not refusal.handed_over:
        finish()


def prepare_to_stop() -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGUSR2, _take_over)
