/*
 * Types and declarations.
 *
 *   declaration = [ "self" | "this" | "typedef" ] base [ declarator { "," declarator } ] ";"
 *               | "inline" type name "=" expression ";"
 *   declarator  = { "*" } name [ "[" constant "]" | "[" type { "," type } "]" ]
 */
#include <ctype.h>
#include <dtrace/d_tree.h>
#include <string.h>

#define TYPE_SIZE_MAX (1 << 24)

/* A size of 0 leaves the size to the other words. */
static const struct type_word {
	const char *name;
	uint32_t size;
	bool is_unsigned;
} type_words[] = {
	{ "signed", 0, false }, { "unsigned", 0, true }, { "int", 0, false },
	{ "char", 1, false },	{ "short", 2, false },	 { "long", 8, false },
};

static const struct {
	const char *names;
	struct d_type type;
} type_names[] = {
	{ " void ", { .kind = D_VOID } },
	{ " string ", { .kind = D_STRING, .size = 256 } },
	{ " int8_t s8 ", INTEGER(1, true) },
	{ " uint8_t u8 uchar_t bool ", INTEGER(1, false) },
	{ " int16_t s16 ", INTEGER(2, true) },
	{ " uint16_t u16 ushort_t ", INTEGER(2, false) },
	{ " int32_t s32 pid_t id_t processorid_t ", INTEGER(4, true) },
	{ " uint32_t u32 uint_t uid_t gid_t mode_t ", INTEGER(4, false) },
	{ " int64_t s64 intptr_t ssize_t off_t time_t hrtime_t longlong_t ", INTEGER(8, true) },
	{ " uint64_t u64 uintptr_t size_t ulong_t u_longlong_t ", INTEGER(8, false) },
};

static struct d_type parse_base(struct compiler *c);

static const struct type_word *current_type_word(const struct compiler *c)
{
	for (size_t i = 0; i < COUNT_OF(type_words); i++) {
		if (d_at_word(c, type_words[i].name))
			return &type_words[i];
	}
	return NULL;
}

/* The kernel's types are slow to read, so only a name that ends in _t is sought there. */
static bool find_type_name(struct compiler *c, const char *name, struct d_type *type)
{
	const struct definition *definition = d_find_definition(c, DEFINES_TYPE, name);
	size_t length = strlen(name);

	if (definition) {
		*type = definition->type;
		return true;
	}
	if (d_known_variable(c, SCOPE_GLOBAL, name))
		return false;
	for (size_t i = 0; i < COUNT_OF(type_names); i++) {
		for (const char *at = type_names[i].names; (at = strstr(at + 1, name));) {
			if (at[-1] == ' ' && at[length] == ' ') {
				*type = type_names[i].type;
				return true;
			}
		}
	}
	return length > 2 && strcmp(name + length - 2, "_t") == 0 &&
	       (d_translated_type(c, name, type) || d_kernel_type(c, BTF_KIND_TYPEDEF, name, type));
}

static bool at_qualifier(const struct compiler *c)
{
	return d_at_word(c, "const") || d_at_word(c, "volatile");
}

static void skip_qualifiers(struct compiler *c)
{
	while (at_qualifier(c))
		d_advance(c);
}

static bool at_tagged(const struct compiler *c)
{
	return d_at_word(c, "struct") || d_at_word(c, "union") || d_at_word(c, "enum");
}

bool d_at_type(struct compiler *c)
{
	struct d_type type;

	return c->token.kind == TOKEN_NAME &&
	       (current_type_word(c) || at_qualifier(c) || at_tagged(c) ||
		find_type_name(c, c->token.text, &type));
}

static struct d_type parse_stars(struct compiler *c, struct d_type type)
{
	for (skip_qualifiers(c); d_accept(c, '*'); skip_qualifiers(c))
		type = d_pointer_to(c, type);
	return type;
}

struct d_type d_parse_type(struct compiler *c)
{
	return parse_stars(c, parse_base(c));
}

static struct token parse_new_name(struct compiler *c)
{
	struct token name = c->token;

	d_expect(c, TOKEN_NAME, "a name");
	return name;
}

/* After the '['. */
static struct d_type parse_array(struct compiler *c, struct d_type element)
{
	const struct node *length = d_parse_expression(c);
	uint64_t count = d_constant(c, length);
	struct d_type type = d_pointer_to(c, element);

	if (count > TYPE_SIZE_MAX / d_size_of(element))
		d_fail(c, length->position, "the array is over %d bytes", TYPE_SIZE_MAX);
	d_expect(c, ']', "']'");
	type.kind = D_ARRAY;
	type.size = count * d_size_of(element);
	return type;
}

static uint32_t alignment_of(struct d_type type)
{
	while (type.kind == D_ARRAY)
		type = *type.target;
	if (type.kind == D_STRUCT)
		return type.layout->alignment;
	return type.kind == D_INTEGER ? type.size : 1;
}

static uint32_t round_up(uint32_t size, uint32_t alignment)
{
	return (size + alignment - 1) / alignment * alignment;
}

static void parse_member(struct compiler *c, struct d_layout *layout, struct d_type base,
			 bool is_union)
{
	struct member *member = d_allocate(c, sizeof(*member));
	struct d_type type = parse_stars(c, base);
	struct token name = parse_new_name(c);
	uint32_t alignment = alignment_of(type);
	uint32_t offset = is_union ? 0 : round_up(layout->size, alignment), end;

	if (d_accept(c, '['))
		type = parse_array(c, type);
	if (c->token.kind == ':')
		d_fail(c, c->token.position, "declaring a bit field is not supported");
	end = offset + d_size_of(type);
	if (end > TYPE_SIZE_MAX)
		d_fail(c, name.position, "the structure is over %d bytes", TYPE_SIZE_MAX);
	*member = (struct member){ name.text, type, offset * 8, 0, layout->members };
	layout->members = member;
	layout->size = end > layout->size ? end : layout->size;
	layout->alignment = alignment > layout->alignment ? alignment : layout->alignment;
}

static void parse_members(struct compiler *c, struct d_layout *layout, bool is_union)
{
	d_descend(c);
	while (!d_accept(c, '}')) {
		struct d_type base = parse_base(c);

		do
			parse_member(c, layout, base, is_union);
		while (d_accept(c, ','));
		d_expect(c, ';', "';'");
	}
	layout->size = round_up(layout->size, layout->alignment);
	c->depth--;
}

static void parse_enumerators(struct compiler *c)
{
	for (uint32_t value = 0; c->token.kind != '}'; value++) {
		struct token name = parse_new_name(c);

		if (d_accept(c, '='))
			value = d_constant(c, d_parse_expression(c));
		d_define(c, DEFINES_ENUMERATOR, &name)->value = (int64_t)(int32_t)value;
		if (!d_accept(c, ','))
			break;
	}
	d_expect(c, '}', "',' or '}'");
}

static struct d_type parse_tagged(struct compiler *c)
{
	const char *keyword = c->token.text;
	enum btf_kind kind = d_at_word(c, "enum")    ? BTF_KIND_ENUM
			     : d_at_word(c, "union") ? BTF_KIND_UNION
						     : BTF_KIND_STRUCT;
	struct token tag = { .text = "(unnamed)" };
	const struct definition *definition;
	struct d_type type = TYPE_INT;

	d_advance(c);
	if (c->token.kind != '{')
		tag = parse_new_name(c);
	if (!d_accept(c, '{')) {
		definition = d_find_definition(c, DEFINES_TAG, tag.text);
		if (!definition && !d_kernel_type(c, kind, tag.text, &type))
			d_fail(c, tag.position, "the kernel has no %s %s", keyword, tag.text);
		return definition ? definition->type : type;
	}
	if (kind != BTF_KIND_ENUM) {
		type = (struct d_type){ .kind = D_STRUCT,
					.layout = d_allocate(c, sizeof(struct d_layout)) };
		*type.layout = (struct d_layout){ .name = tag.text, .alignment = 1 };
	}
	if (tag.kind == TOKEN_NAME)
		d_define(c, DEFINES_TAG, &tag)->type = type;
	if (kind == BTF_KIND_ENUM)
		parse_enumerators(c);
	else
		parse_members(c, type.layout, kind == BTF_KIND_UNION);
	return type;
}

static struct d_type parse_base(struct compiler *c)
{
	struct d_type type = INTEGER(0, true);

	skip_qualifiers(c);
	if (at_tagged(c))
		return parse_tagged(c);
	if (!current_type_word(c)) {
		if (c->token.kind != TOKEN_NAME || !find_type_name(c, c->token.text, &type))
			d_unexpected(c, "a type");
		d_advance(c);
		return type;
	}
	for (const struct type_word *word; (word = current_type_word(c)); d_advance(c)) {
		if (word->size && type.size && word->size != type.size)
			d_fail(c, c->token.position, "%s conflicts with the word before",
			       word->name);
		type.size = word->size ? word->size : type.size;
		type.is_signed &= !word->is_unsigned;
	}
	type.size = type.size ? type.size : TYPE_INT.size;
	return type;
}

/* A variable that is an array of char is a string, and any other array is an associative one. */
void d_declare_variable(struct variable *variable, struct d_type type, bool is_scalar)
{
	if (type.kind == D_ARRAY) {
		bool is_text = type.target->kind == D_INTEGER && type.target->size == 1;

		is_scalar &= is_text;
		type = is_text ? string_type(0) : *type.target;
	}
	variable->is_defined = true;
	variable->is_scalar = is_scalar;
	variable->type = type;
}

/* The uses of an associative array give the types of its keys, so those here are only read. */
static void parse_variable(struct compiler *c, enum scope scope, struct d_type type)
{
	struct token name = parse_new_name(c);
	bool has_keys = d_accept(c, '[');

	if (has_keys && !d_at_type(c)) {
		type = parse_array(c, type);
		has_keys = false;
	} else if (has_keys) {
		do
			d_parse_type(c);
		while (d_accept(c, ','));
		d_expect(c, ']', "',' or ']'");
	}
	if (type.kind == D_VOID)
		d_fail(c, name.position, "a variable cannot be void");
	if (scope == SCOPE_GLOBAL && d_find_builtin(name.text, true, &(struct node){ 0 }))
		d_fail(c, name.position, "%s is a built-in variable", name.text);
	d_declare_variable(d_find_variable(c, scope, &name), type, !has_keys);
}

static void parse_variables(struct compiler *c, enum scope scope)
{
	struct d_type base = d_at_type(c) ? parse_base(c) : TYPE_INT;

	if (c->token.kind == ';')
		return;
	do
		parse_variable(c, scope, parse_stars(c, base));
	while (d_accept(c, ','));
}

static void parse_typedef(struct compiler *c)
{
	struct d_type base = parse_base(c);

	do {
		struct d_type type = parse_stars(c, base);
		struct token name = parse_new_name(c);

		type = d_accept(c, '[') ? parse_array(c, type) : type;
		d_define(c, DEFINES_TYPE, &name)->type = type;
	} while (d_accept(c, ','));
}

static void parse_inline(struct compiler *c)
{
	struct d_type type = d_parse_type(c);
	struct token name = parse_new_name(c), token;
	struct definition *definition;
	struct lexer lexer;

	if (c->token.kind == '[')
		d_fail(c, c->token.position, "an inline with parameters is not supported");
	d_expect(c, '=', "'='");
	lexer = c->lexer;
	token = c->token;
	c->clause = NULL; /* this tree is not kept, so no variable may look ahead to it */
	d_parse_expression(c);
	definition = d_define(c, DEFINES_INLINE, &name);
	definition->type = type;
	definition->lexer = lexer;
	definition->token = token;
}

bool d_accept_declaration(struct compiler *c, bool in_clause)
{
	int next = c->token.kind == TOKEN_NAME ? d_peek(c) : 0;

	/* After the first word of a description or an expression, none of these can come. */
	if (!isalpha(next) && next != '_' && !(next == '*' && !in_clause) &&
	    !(next == '{' && at_tagged(c)))
		return false;
	if (d_accept_word(c, "self"))
		parse_variables(c, SCOPE_THREAD);
	else if (d_accept_word(c, "this"))
		parse_variables(c, SCOPE_CLAUSE);
	else if (d_at_word(c, "translator") || d_at_word(c, "provider") || d_at_word(c, "extern"))
		d_fail(c, c->token.position, "%s is not supported", c->token.text);
	else if (!in_clause && d_accept_word(c, "typedef"))
		parse_typedef(c);
	else if (!in_clause && d_accept_word(c, "inline"))
		parse_inline(c);
	else if (!in_clause && d_at_type(c))
		parse_variables(c, SCOPE_GLOBAL);
	else
		return false;
	d_expect(c, ';', "';'");
	return true;
}
