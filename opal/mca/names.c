/* Warnings about settings and files that nothing has claimed. */
#include "opal/mca/catalog.h"
#include "opal/mca/params.h"
#include "opal/mca/select.h"
#include "opal/mca/settings.h"
#include "opal/mca/text.h"

#include <stdlib.h>
#include <string.h>

/* The first words of the parameters of Open MPI and its launchers. Job scripts are full of them,
 * and some are one letter from ours. */
static const char open_mpi_words[] =
    "accelerator,allocator,backtrace,bml,btl,coll,common,compress,crs,dl,errmgr,ess,event,fbtl,"
    "fcoll,filem,fs,grpcomm,hook,hwloc,if,initial,installdirs,io,iof,mca,memchecker,memcpy,memory,"
    "mpi,mpool,mtl,num,odls,ompi,oob,op,opal,orte,osc,part,patcher,plm,pmix,pml,prte,pstat,ras,"
    "rcache,reachable,regx,rmaps,rml,routed,rtc,schizo,sharedfp,shmem,smsc,sshmem,state,threads,"
    "timer,topo,vprotocol";

static void consider_row(tsr_hint_t *hint, const tsr_plugin_t *plugin, const tsr_param_t *row)
{
    char *const prefix = tsr_format("%s_%s", plugin->framework, plugin->name);
    char *const names = tsr_param_names(prefix, row);
    for (char *rest = names; rest;)
        tsr_hint_consider(hint, strsep(&rest, ","));
    free(names);
    free(prefix);
}

/* Searches the components that are not selected too. */
static tsr_hint_t nearest(const char *name)
{
    tsr_hint_t hint = {.word = name};
    for (const tsr_record_t *record = tsr_records(); record; record = record->next)
        tsr_hint_consider(&hint, record->name);
    for (const tsr_plugin_t *plugin = tsr_catalog(); plugin; plugin = plugin->next) {
        if (!plugin->original)
            continue;
        consider_row(&hint, plugin, &(tsr_param_t){.name = "priority"});
        for (const tsr_param_t *row = plugin->component.params; row && row->name; row++)
            consider_row(&hint, plugin, row);
    }
    return hint;
}

static void check_setting(const tsr_setting_t *setting)
{
    const char *const name = setting->name;
    if (setting->kind == TSR_SETTING_EXPORT || tsr_record_find(name))
        return;
    const size_t word = strcspn(name, "_");
    const bool open_mpi_word = tsr_list_has(open_mpi_words, name, word);
    if (open_mpi_word && !tsr_list_has("mca,shmem", name, word))
        return;

    const tsr_hint_t hint = nearest(name);
    if (hint.best[0] && hint.distance == 0)
        return;
    /* What may well be meant for Open MPI gets a warning only if it is very near a name of ours. */
    if ((open_mpi_word || setting->kind == TSR_SETTING_OPEN_MPI) &&
        (!hint.best[0] || hint.distance > 2))
        return;
    char *const suggestion = tsr_hint_text(&hint);
    tsr_warn("ignoring the unknown parameter %.200s from the %s.%s\n"
             "\"oshmem_info --all\" lists the parameters.",
             name, setting->source, suggestion);
    free(suggestion);
}

void tsr_mca_check_names(void)
{
    for (tsr_plugin_t *plugin = tsr_catalog(); plugin; plugin = plugin->next) {
        if (plugin->installed || tsr_mca_framework(plugin->framework))
            continue;
        if (!plugin->problem)
            plugin->problem = tsr_format("it is for \"%s\", which is not a framework of Tessera",
                                         plugin->framework);
        tsr_plugin_report(plugin);
    }
    for (const tsr_setting_t *setting = tsr_setting_list(); setting; setting = setting->next)
        if (strchr(setting->name, ',') || setting == tsr_setting_find(setting->name))
            check_setting(setting);
}
