/*
 * The part of the language that is written in D: variables such as ppid, constants, and the members
 * of psinfo_t and its kin. A text is parsed where it is used, and its $1 to $3 are evaluated once.
 * Names that start with '_' are the library's own.
 */
#include <dtrace/d_tree.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

struct named_text {
	const char *name, *text;
};

/* A pointer to one of these is really a value of the type `input`. */
struct translator {
	const char *name, *input;
	const struct named_text *members;
};

/* A tick between the two reads makes this too small, but cannot do so twice running. */
#define RUN_TIME_BASE "(long)(curthread->se.sum_exec_runtime - curthread->se.exec_start)"

static const struct named_text variables[] = {
	{ "curthread", "(struct task_struct *)_task" },
	{ "curpsinfo", "(psinfo_t *)_task" },
	{ "curlwpsinfo", "(lwpsinfo_t *)_task" },
	{ "curcpu", "(cpuinfo_t *)cpu" },
	{ "cwd", "curthread->fs ? _path(&curthread->fs->cwd) : \"<none>\"" },
	{ "ppid", "curpsinfo->pr_ppid" },
	/* A switch has already charged the task that leaves, and the time since is the next one's.
	 */
	{ "vtimestamp",
	  "curthread->se.cfs_rq->running != curthread ? curthread->se.sum_exec_runtime"
	  " : _larger(" RUN_TIME_BASE ", " RUN_TIME_BASE ") + timestamp" },
	{ NULL, NULL },
};

#define FILE_OF_DESCRIPTOR                                                             \
	"(fileinfo_t *)(curthread->files && (unsigned)$1 < curthread->files->capacity" \
	" ? curthread->files->slots[(unsigned)$1].file : NULL)"

static const struct named_text process_members[] = {
	{ "pr_pid", "$1->tgid" },
	{ "pr_ppid", "$1->real_parent ? $1->real_parent->tgid : 0" },
	{ "pr_pgid", "$1->process ? $1->process->pgid : 0" },
	{ "pr_sid", "$1->process ? $1->process->sid : 0" },
	{ "pr_nlwp", "$1->process ? (int)$1->process->live_threads : 1" },
	{ "pr_uid", "$1->cred->uid.val" },
	{ "pr_euid", "$1->cred->euid.val" },
	{ "pr_gid", "$1->cred->gid.val" },
	{ "pr_egid", "$1->cred->egid.val" },
	{ "pr_addr", "(uintptr_t)$1" },
	{ "pr_fname", "stringof($1->comm)" },
	/* Only the current address space can be read. */
	{ "pr_psargs", "$1->mm && $1->mm == curthread->mm"
		       " ? _words($1->mm->arg_start, $1->mm->arg_end - $1->mm->arg_start)"
		       " : $1->comm" },
	{ NULL, NULL },
};

static const struct named_text thread_members[] = {
	{ "pr_lwpid", "$1->pid" },
	{ "pr_addr", "(uintptr_t)$1" },
	{ "pr_state", "$1->exit_state ? SZOMB : $1->stopped ? SSTOP : $1->on_rq ? SRUN : SSLEEP" },
	{ "pr_pri", "$1->prio" },
	{ "pr_onpro", "(int)$1->cpu" },
	{ "pr_name", "stringof($1->comm)" },
	{ NULL, NULL },
};

static const struct named_text cpu_members[] = {
	{ "cpu_id", "$1" },
	{ NULL, NULL },
};

static const struct named_text file_members[] = {
	{ "fi_name", "$1 ? stringof($1->f_path.dentry->d_name.name) : \"<none>\"" },
	{ "fi_pathname", "$1 ? _path(&$1->f_path) : \"<none>\"" },
	{ "fi_dirname", "dirname(((fileinfo_t *)$1)->fi_pathname)" },
	{ "fi_fs",
	  "$1 && $1->f_path.mount ? stringof($1->f_path.mount->sb->type->name) : \"<none>\"" },
	{ "fi_offset", "$1 ? $1->f_pos : 0" },
	{ "fi_oflags", "$1 ? (int)$1->f_flags : 0" },
	{ NULL, NULL },
};

static const struct translator translators[] = {
	{ "psinfo_t", "struct task_struct *", process_members },
	{ "lwpsinfo_t", "struct task_struct *", thread_members },
	{ "cpuinfo_t", "int", cpu_members },
	{ "fileinfo_t", "struct file *", file_members },
};

/* clang-format off */
#define C(name) { #name, name }
static const struct {
	const char *name;
	int value;
} constants[] = {
	C(EPERM), C(ENOENT), C(ESRCH), C(EINTR), C(EIO), C(ENXIO), C(E2BIG), C(ENOEXEC), C(EBADF),
	C(ECHILD), C(EAGAIN), C(EWOULDBLOCK), C(ENOMEM), C(EACCES), C(EFAULT), C(ENOTBLK), C(EBUSY),
	C(EEXIST), C(EXDEV), C(ENODEV), C(ENOTDIR), C(EISDIR), C(EINVAL), C(ENFILE), C(EMFILE),
	C(ENOTTY), C(ETXTBSY), C(EFBIG), C(ENOSPC), C(ESPIPE), C(EROFS), C(EMLINK), C(EPIPE),
	C(EDOM), C(ERANGE), C(EDEADLK), C(ENAMETOOLONG), C(ENOLCK), C(ENOSYS), C(ENOTEMPTY),
	C(ELOOP), C(ENODATA), C(ETIME), C(EOVERFLOW), C(ENOTSOCK), C(EMSGSIZE), C(ENOTSUP),
	C(EOPNOTSUPP), C(EAFNOSUPPORT), C(EADDRINUSE), C(EADDRNOTAVAIL), C(ENETDOWN),
	C(ENETUNREACH), C(ECONNABORTED), C(ECONNRESET), C(ENOBUFS), C(EISCONN), C(ENOTCONN),
	C(ETIMEDOUT), C(ECONNREFUSED), C(EHOSTDOWN), C(EHOSTUNREACH), C(EALREADY), C(EINPROGRESS),
	C(SIGHUP), C(SIGINT), C(SIGQUIT), C(SIGILL), C(SIGTRAP), C(SIGABRT), C(SIGBUS), C(SIGFPE),
	C(SIGKILL), C(SIGUSR1), C(SIGSEGV), C(SIGUSR2), C(SIGPIPE), C(SIGALRM), C(SIGTERM),
	C(SIGCHLD), C(SIGCONT), C(SIGSTOP), C(SIGTSTP), C(SIGTTIN), C(SIGTTOU), C(SIGURG),
	C(SIGXCPU), C(SIGXFSZ), C(SIGVTALRM), C(SIGPROF), C(SIGWINCH), C(SIGIO), C(SIGPWR),
	C(SIGSYS), C(CLD_EXITED), C(CLD_KILLED), C(CLD_DUMPED),
	C(O_RDONLY), C(O_WRONLY), C(O_RDWR), C(O_CREAT), C(O_EXCL), C(O_NOCTTY), C(O_TRUNC),
	C(O_APPEND), C(O_NONBLOCK), C(O_DSYNC), C(O_SYNC), C(O_DIRECTORY), C(O_NOFOLLOW),
	C(O_CLOEXEC), C(AT_FDCWD), { "O_ACCMODE", O_WRONLY | O_RDWR },
	{ "SSLEEP", 1 }, { "SRUN", 2 }, { "SZOMB", 3 }, { "SSTOP", 4 },
};

static const char *const lacking[] = {
	"speculation", "speculate", "commit", "discard", "tracemem", "print", "jstack", "stop",
	"chill", "panic", "breakpoint", "freopen", "ftruncate", "setopt", "copyout", "copyoutstr",
	"copyinto", "bcopy", "strtok", "strtoll", "cleanpath", "inet_ntoa", "inet_ntoa6", "inet_ntop",
	"json", "mutex_owned", "mutex_owner", "getmajor", "getminor", "d_path", "root",
	"zonename", "epid", "ipl", "stackdepth", "ustackdepth", "uregs", "regs", "chip", "pset",
	"lgrp",
};
/* clang-format on */

void d_refuse_if_lacking(struct compiler *c, const char *name, struct d_position position)
{
	for (size_t i = 0; i < COUNT_OF(lacking); i++) {
		if (strcmp(name, lacking[i]) == 0)
			d_fail(c, position, "%s is not supported", name);
	}
}

static const char *find_text(const struct named_text *table, const char *name)
{
	while (table->name && strcmp(table->name, name) != 0)
		table++;
	return table->text;
}

/* The script's own text has all been parsed by now. */
static void start_reading(struct compiler *c, const char *text, struct d_position position)
{
	c->lexer = (struct lexer){
		.at = text, .end = text + strlen(text), .in_library = true, .blamed = position
	};
	d_advance(c);
}

struct node *d_library_expression(struct compiler *c, const char *text, struct d_position position)
{
	struct node *node;

	start_reading(c, text, position);
	node = d_parse_expression(c);
	d_check_value(c, node);
	return node;
}

struct d_type d_library_type(struct compiler *c, const char *text, struct d_position position)
{
	start_reading(c, text, position);
	return d_parse_type(c);
}

void d_expand(struct compiler *c, struct node *node, const char *text, struct node *arguments)
{
	struct node *lets[PARAMETERS_MAX], *body;
	size_t count = 0;

	for (; arguments && count < PARAMETERS_MAX; arguments = arguments->next, count++) {
		struct binding *binding = c->parameters[count] = d_allocate(c, sizeof(*binding));

		binding->type = arguments->type;
		lets[count] = d_allocate(c, sizeof(*lets[count]));
		*lets[count] = (struct node){
			.kind = NODE_LET, .left = arguments, .binding = binding, .is_checked = true
		};
	}
	for (body = d_library_expression(c, text, node->position); count--; body = lets[count]) {
		lets[count]->right = body;
		lets[count]->type = body->type;
	}
	d_become(node, body);
}

static bool find_constant(const char *name, struct node *node)
{
	for (size_t i = 0; i < COUNT_OF(constants); i++) {
		if (strcmp(name, constants[i].name) == 0) {
			node->type = TYPE_INT;
			node->value = (int64_t)constants[i].value;
			return true;
		}
	}
	return false;
}

bool d_expand_name(struct compiler *c, struct node *node)
{
	const char *name = node->variable->name, *text = find_text(variables, name);

	if (node->left) {
		if (node->left->next || strcmp(name, "fds") != 0)
			return false;
		d_check_integer(c, node->left);
		d_expand(c, node, FILE_OF_DESCRIPTOR, node->left);
	} else if (text) {
		d_expand(c, node, text, NULL);
	} else if (d_find_builtin(name, false, node)) {
		node->kind = NODE_BUILTIN;
	} else if (find_constant(name, node) || d_kernel_enumerator(c, name, node)) {
		node->kind = NODE_NUMBER;
	} else {
		return false;
	}
	return true;
}

bool d_translated_type(struct compiler *c, const char *name, struct d_type *type)
{
	for (size_t i = 0; i < COUNT_OF(translators); i++) {
		if (strcmp(name, translators[i].name) != 0)
			continue;
		*type = (struct d_type){ .kind = D_STRUCT,
					 .layout = d_allocate(c, sizeof(struct d_layout)) };
		*type->layout = (struct d_layout){ .name = translators[i].name,
						   .alignment = 1,
						   .translator = &translators[i] };
		return true;
	}
	return false;
}

void d_translate(struct compiler *c, struct node *member, const struct translator *translator)
{
	const char *text = find_text(translator->members, member->text);
	struct node *subject = member->left;

	if (!text)
		d_fail(c, member->position, "the member %s of %s is not supported", member->text,
		       translator->name);
	d_wrap(c, subject, NODE_CAST, d_library_type(c, translator->input, member->position));
	d_expand(c, member, text, subject);
}
