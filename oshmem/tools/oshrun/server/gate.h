/* Keeps strangers' connections away from the PMIx server. */
#ifndef OSHRUN_GATE_H
#define OSHRUN_GATE_H

/* Before PMIx_server_init, in the server's process. From then on PMIx gets a connection only once
 * its whole handshake has arrived and holds `secret`, which must stay valid. */
void gate_open(const char *secret, int pes);

#endif
