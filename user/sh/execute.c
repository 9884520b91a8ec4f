/* Lists, pipelines and compound commands. */
#include "execute.h"
#include "expand.h"
#include "functions.h"
#include "jobs.h"
#include "redirect.h"
#include "shell.h"
#include "traps.h"
#include "variables.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <stdlib.h>

/* Bounds the stack against runaway recursion through functions, eval and dot scripts. */
#define MAX_DEPTH 1000

int substitution_status;

static _Noreturn void execute_and_exit(const struct node *node)
{
	execute(node, true);
	shell_exit(shell.status);
}

static bool succeeds(const struct node *condition)
{
	shell.conditions++;
	execute(condition, false);
	shell.conditions--;
	return shell.status == 0;
}

static void finish_job(struct job *job)
{
	int status = job_wait(job);

	if (!shell.unwind)
		shell.status = status;
}

/* Starts a stage that reads `input`, if that is not -1. Returns the next stage's input. */
static int start_stage(struct job *job, const struct node *stage, int input)
{
	int ends[2] = { -1, -1 };

	if (stage->next && pipe(ends) < 0) {
		shell_abort("pipe: %m");
	} else if (fork_subshell(job) == 0) {
		if (stage->next)
			close(ends[0]);
		if (input >= 0)
			move_fd(input, STDIN_FILENO);
		if (stage->next)
			move_fd(ends[1], STDOUT_FILENO);
		execute_and_exit(stage);
	}
	if (input >= 0)
		close(input);
	if (ends[1] >= 0)
		close(ends[1]);
	return ends[0];
}

static void start_pipeline(struct job *job, const struct node *pipeline)
{
	int input = -1;

	for (const struct node *stage = pipeline->body; stage && !shell.unwind; stage = stage->next)
		input = start_stage(job, stage, input);
	if (input >= 0)
		close(input);
}

static void execute_pipeline(const struct node *node)
{
	struct job *job = job_create(JOB_FOREGROUND, node->text);

	start_pipeline(job, node);
	finish_job(job);
}

static void execute_background(const struct node *node)
{
	struct job *job = job_create(JOB_BACKGROUND, node->text);

	if (node->body->kind == NODE_PIPELINE)
		start_pipeline(job, node->body);
	else if (fork_subshell(job) == 0)
		execute_and_exit(node->body);
	job_release(job);
	if (!shell.unwind)
		shell.status = 0;
}

static void execute_subshell(const struct node *node, bool last)
{
	struct job *job;

	if (last && !traps_exist() && !jobs_first())
		execute_and_exit(node->body);
	job = job_create(JOB_FOREGROUND, node->text);
	if (fork_subshell(job) == 0)
		execute_and_exit(node->body);
	finish_job(job);
}

static void execute_list(const struct node *list, bool last)
{
	for (const struct node *node = list->body; node; node = node->next)
		execute(node, last && !node->next);
}

static void execute_and_or(const struct node *chain, bool last)
{
	for (const struct node *node = chain->body; node; node = node->next) {
		if (node->run_if == (shell.status ? RUN_IF_SUCCEEDED : RUN_IF_FAILED))
			continue;
		if (node->next)
			succeeds(node);
		else
			execute(node, last);
	}
}

static void execute_not(const struct node *node)
{
	bool succeeded = succeeds(node->body);

	if (!shell.unwind)
		shell.status = succeeded;
}

static void execute_if(const struct node *node, bool last)
{
	for (const struct node *branch = node->body; branch; branch = branch->next) {
		if (!branch->condition || succeeds(branch->condition)) {
			execute(branch->body, last);
			return;
		}
	}
	if (!shell.unwind)
		shell.status = 0;
}

static bool branch_matches(const struct node *branch, const char *subject)
{
	bool matches = false;

	for (const struct word *word = branch->words; word && !matches; word = word->next) {
		char *pattern = expand_pattern(word->parts);

		matches = fnmatch(pattern, subject, 0) == 0;
		free(pattern);
	}
	return matches;
}

static void execute_case(const struct node *node, bool last)
{
	char *subject = expand_string(node->words->parts);
	const struct node *branch = node->body;

	while (branch && !branch_matches(branch, subject))
		branch = branch->next;
	free(subject);
	if (branch && branch->body->body)
		execute(branch->body, last);
	else if (!shell.unwind)
		shell.status = 0;
}

/* Settles a break or continue that is meant for this loop, and says whether the loop goes on. */
static bool loop_goes_on(void)
{
	enum unwind reason = shell.unwind;

	if ((reason == UNWIND_BREAK || reason == UNWIND_CONTINUE) && --shell.unwind_loops == 0) {
		shell.unwind = UNWIND_NONE;
		return reason == UNWIND_CONTINUE;
	}
	return reason == UNWIND_NONE;
}

static void execute_while(const struct node *node)
{
	int status = 0;

	shell.loops++;
	do {
		if (succeeds(node->condition) != (node->kind == NODE_WHILE) && !shell.unwind) {
			shell.status = status;
			break;
		}
		execute(node->body, false);
		status = shell.status;
	} while (loop_goes_on());
	shell.loops--;
}

static void execute_for(const struct node *node)
{
	struct strings values = { 0 };

	expand_words(node->words, &values);
	if (!values.count && !shell.unwind)
		shell.status = 0;
	shell.loops++;
	for (size_t i = 0; i < values.count && !shell.unwind; i++) {
		variable_set(node->name, values.items[i], 0);
		execute(node->body, false);
		if (!loop_goes_on())
			break;
	}
	shell.loops--;
	strings_free(&values);
}

static void execute_compound(const struct node *node, bool last)
{
	switch (node->kind) {
	case NODE_PIPELINE:
		execute_pipeline(node);
		break;
	case NODE_NOT:
		execute_not(node);
		break;
	case NODE_AND_OR:
		execute_and_or(node, last);
		break;
	case NODE_LIST:
		execute_list(node, last);
		break;
	case NODE_BACKGROUND:
		execute_background(node);
		break;
	case NODE_SUBSHELL:
		execute_subshell(node, last);
		break;
	case NODE_IF:
		execute_if(node, last);
		break;
	case NODE_CASE:
		execute_case(node, last);
		break;
	case NODE_WHILE:
	case NODE_UNTIL:
		execute_while(node);
		break;
	case NODE_FOR:
		execute_for(node);
		break;
	case NODE_FUNCTION:
		function_define(node);
		shell.status = 0;
		break;
	case NODE_SIMPLE:
	case NODE_BRANCH:
		abort();
	}
}

void execute(const struct node *node, bool last)
{
	static unsigned depth;
	bool may_fail = node->kind == NODE_SIMPLE || node->kind == NODE_PIPELINE ||
			node->kind == NODE_SUBSHELL;
	struct redirect_frame frame;

	if (depth >= MAX_DEPTH)
		shell_abort("commands are nested too deeply");
	if (shell.unwind)
		return;
	depth++;
	shell.line = node->line;
	if (node->kind == NODE_SIMPLE) {
		command_execute(node, last);
	} else {
		if (redirect_push(&frame, node->redirections)) {
			execute_compound(node, last);
		} else if (!shell.unwind) {
			shell.status = EXIT_FAILURE;
			may_fail = true;
		}
		redirect_pop(&frame);
	}
	depth--;
	traps_run_pending();
	if (shell.errexit && may_fail && shell.status && !shell.conditions && !shell.unwind)
		shell_exit(shell.status);
}

void execute_source(struct source *source, bool last)
{
	enum read_result result = READ_OK;

	while (result == READ_OK && !shell.unwind) {
		struct arena *arena = arena_create();
		struct node *tree;

		result = parse_next(source, arena, &tree);
		if (result == READ_OK)
			execute(tree, last && !source->read_line &&
					      source->position == source->text.length);
		arena_put(arena);
	}
	if (result == READ_INVALID) {
		shell.status = STATUS_USAGE;
		shell.unwind = UNWIND_ERROR;
	}
	buffer_free(&source->text);
}

void execute_text(const char *text, bool last)
{
	struct source source = { .line = shell.line };

	buffer_add_string(&source.text, text);
	execute_source(&source, last);
}

static char *clean_output(struct buffer *output)
{
	size_t length = 0;

	for (size_t i = 0; i < output->length; i++) {
		if (output->data[i])
			output->data[length++] = output->data[i];
	}
	while (length && output->data[length - 1] == '\n')
		length--;
	buffer_truncate(output, length);
	return buffer_take(output);
}

char *execute_captured(const struct node *node)
{
	struct buffer output = { 0 };
	struct job *job;
	int ends[2];

	if (pipe(ends) < 0) {
		shell_abort("pipe: %m");
		return buffer_take(&output);
	}
	job = job_create(JOB_SUBSTITUTION, "");
	if (fork_subshell(job) == 0) {
		close(ends[0]);
		move_fd(ends[1], STDOUT_FILENO);
		execute_and_exit(node);
	}
	close(ends[1]);
	read_all(ends[0], &output);
	close(ends[0]);
	substitution_status = job_wait(job);
	/* After Ctrl-C, the command must not run with half of its output. */
	traps_check_interrupt();
	return clean_output(&output);
}
