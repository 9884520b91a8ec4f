"""The name and the process of each task of a recording, as of the records read so far."""

from .libtrace import Record, Recording

IDLE = 0
TASK_NAME_LENGTH = 15
CLONE_THREAD = 0x10000

# The fields in which an event names tasks. Unlike the file's list of names, they hold any byte.
NAMING = {
    "sched_switch": [("prev_pid", "prev_comm"), ("next_pid", "next_comm")],
    "sched_waking": [("pid", "comm")],
    "sched_wakeup": [("pid", "comm")],
    "sched_process_exit": [("pid", "comm")],
    "task_newtask": [("pid", "comm")],
    "task_rename": [("pid", "newcomm")],
}


class Tasks:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._names: dict[int, str] = {}
        self._processes = dict(recording.processes)
        self._cloning: dict[int, int | None] = {}  # the flags of each thread that is in clone()

    def learn(self, record: Record) -> None:
        for pid_field, name_field in NAMING.get(record.name, ()):
            pid, name = record.number(pid_field), record.fields.get(name_field)
            if pid is not None and isinstance(name, str):
                self._names[pid] = name
        # Execution renames a task too, and task_rename may not have been recorded.
        if record.name == "sched_process_exec" and isinstance(
                path := record.fields.get("filename"), str):
            program = path.rpartition("/")[2].encode()[:TASK_NAME_LENGTH]
            self._names[record.pid] = program.decode(errors="backslashreplace")
        # The file's list knows only the last task to have had a pid, and trace-cmd writes none.
        if record.name == "task_newtask":
            self._created(record.pid, record.number("pid"), record.number("clone_flags"))
        elif record.name == "sys_enter_clone":
            self._cloning[record.pid] = record.number("clone_flags")
        elif record.name == "sys_exit_clone":
            self._cloning.pop(record.pid, None)
        elif record.name == "sched_process_fork":
            self._created(record.pid, record.number("child_pid"),
                          self._cloning.pop(record.pid, None))

    def _created(self, parent: int, child: int | None, flags: int | None) -> None:
        if child and flags is not None:
            self._processes[child] = self.process(parent) if flags & CLONE_THREAD else child

    def name(self, pid: int) -> str:
        if pid == IDLE:
            return "<idle>"
        return self._names[pid] if pid in self._names else self._recording.task_name(pid)

    def process(self, pid: int) -> int:
        return self._processes.get(pid, pid)
