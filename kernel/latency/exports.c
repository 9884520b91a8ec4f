/* What a module's IRQ_SITEs lead to. */
#include <kernel/module.h>
#include <kernel/table.h>

void irq_site_off(void);
void irq_site_on(void);

TABLE_ENTRY(exported_symbol) = { "irq_site_off", irq_site_off, false };
TABLE_ENTRY(exported_symbol) = { "irq_site_on", irq_site_on, false };
