/* A second copy of each inline function, which the linker drops along with its sites. */
#include "objects.h"

void fire_elsewhere()
{
	Scope<1> scope;

	disk::Request{ disk::Kind::write, 9 }.submit();
	[] { trace_empty(); }();
}
