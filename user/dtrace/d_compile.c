/* The compiler's entry point, its memory, and its way out after a mistake. */
#include <dtrace/d_tree.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct d_block {
	struct d_block *next;
	uint64_t data[];
};

void d_fail(struct compiler *c, struct d_position position, const char *format, ...)
{
	va_list arguments;

	c->diagnostic->position = position;
	va_start(arguments, format);
	vsnprintf(c->diagnostic->cause, sizeof(c->diagnostic->cause), format, arguments);
	va_end(arguments);
	longjmp(c->failure, 1);
}

void *d_allocate(struct compiler *c, size_t size)
{
	struct d_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		d_fail(c, c->token.position, "out of memory");
	block->next = c->script->blocks;
	c->script->blocks = block;
	return block->data;
}

char *d_copy_text(struct compiler *c, const char *text, size_t length)
{
	return memcpy(d_allocate(c, length + 1), text, length);
}

uint32_t d_add_map(struct compiler *c, struct d_position position, struct d_map map)
{
	if (c->script->map_count == D_MAPS_MAX)
		d_fail(c, position, "too many aggregations, arrays and self-> variables");
	c->script->maps[c->script->map_count] = map;
	return c->script->map_count++;
}

static void apply_settings(struct compiler *c)
{
	for (size_t i = 0; i < c->request->setting_count; i++)
		d_set_option(c, c->request->settings[i], (struct d_position){ 0 });
}

static void refuse_spare_arguments(struct compiler *c)
{
	size_t first = c->arguments_used + 1;

	if (first < c->request->argument_count && !c->script->options.spare_arguments)
		d_fail(c, (struct d_position){ 0 }, "extra argument '%s': the script has no $%zu",
		       c->request->arguments[first], first);
}

static bool run_passes(struct compiler *c)
{
	if (setjmp(c->failure))
		return false;
	c->script->map_count = D_FIXED_MAPS;
	c->script->summaries = d_allocate(c, c->request->source_count * sizeof(struct d_summary));
	d_default_options(c);
	apply_settings(c);
	d_gather_probes(c);
	for (uint32_t i = 0; i < c->request->source_count; i++)
		d_parse(c, i);
	apply_settings(c);
	refuse_spare_arguments(c);
	d_check(c);
	if (!c->request->match_only)
		d_generate(c);
	return true;
}

struct d_script *d_compile(const struct d_request *request, struct d_diagnostic *diagnostic)
{
	struct compiler c = { .request = request, .diagnostic = diagnostic };

	c.script = calloc(1, sizeof(*c.script));
	if (!c.script) {
		*diagnostic = (struct d_diagnostic){ .cause = "out of memory" };
		return NULL;
	}
	if (run_passes(&c))
		return c.script;
	d_free(c.script);
	return NULL;
}

void d_free(struct d_script *script)
{
	for (struct d_block *block = script->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	free(script);
}
