/* A shared library with thread-local data. dynamic-cases links one copy and dlopens another. */
static __thread int counter = 100;

int library_count(void)
{
	return ++counter;
}
