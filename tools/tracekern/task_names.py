"""What each task of a recording is called, as of the records read so far."""

from .libtrace import Record, Recording

IDLE = 0
TASK_NAME_LENGTH = 15

# The fields in which an event names tasks. Unlike the file's list of names, they hold any byte.
NAMING = {
    "sched_switch": [("prev_pid", "prev_comm"), ("next_pid", "next_comm")],
    "sched_waking": [("pid", "comm")],
    "sched_wakeup": [("pid", "comm")],
    "sched_process_exit": [("pid", "comm")],
    "task_newtask": [("pid", "comm")],
    "task_rename": [("pid", "newcomm")],
}


class TaskNames:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._names: dict[int, str] = {}

    def learn(self, record: Record) -> None:
        for pid, name in NAMING.get(record.name, ()):
            if pid in record.fields and name in record.fields:
                self._names[record.number(pid)] = str(record.fields[name])
        # Execution renames a task too, and task_rename may not have been recorded.
        if record.name == "sched_process_exec" and "filename" in record.fields:
            program = str(record.fields["filename"]).rpartition("/")[2]
            name = program.encode()[:TASK_NAME_LENGTH].decode(errors="backslashreplace")
            self._names[record.pid] = name

    def __getitem__(self, pid: int) -> str:
        if pid == IDLE:
            return "<idle>"
        return self._names[pid] if pid in self._names else self._recording.task_name(pid)
