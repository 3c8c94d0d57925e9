# The profiler's wrappers (see oshmem/tools/profile/record.h). A routine's family gives its kind,
# and the names of its parameters tell how much it moves, and where to.
package Profile;
use strict;
use warnings;
use List::Util qw(first);
use Model;

# The first match counts, and a family with none is of kind OTHER. Those of kind NONE get no
# wrapper here: they only look something up, or the profiler's init.c has one.
my @KINDS = (
    [NONE => qr/^shmem_(init|finalize|global_exit|pcontrol|my_pe|query_.*|info_.*|pe_accessible)$/],
    [NONE => qr/^shmemx?_(ptr|udcflush|wtime|ctx_get_team|team_(my_pe|get_config|translate_pe))$/],
    [POLL       => qr/^shmemx?_(\*_)?(test|signal_fetch|am_poll)/, 'by name'],
    [WAIT       => qr/_wait|_(set|mutex)_lock$|_am_quiet$/,        'by name'],
    [GET        => qr/^shmemx?_(\*_)?(g$|i?b?get)/,                'by name'],
    [BARRIER    => qr/^shmem_(barrier_all|sync)$/],
    [PUT        => qr/^shmemx?_(p|i?put|put_signal|put_nb|am_request)$/],
    [ATOMIC     => qr/^shmemx?_(atomic|signal_set)/],
    [COLLECTIVE => qr/^shmemx?_(broadcast|collect|alltoall|reduce|scan|to_all|exchange)/],
    [ORDER      => qr/^shmem_(fence|quiet)$/],
    [SETUP      => qr/^shmem_(malloc|realloc|free|team_split_.*|team_destroy)$/],
    [SETUP      => qr/^shmemx_malloc_with_hint$/],
);

sub kind {
    my ($family, $group) = @_;
    my $row = first { ($_->[2] ? $group->{pattern} : $family->{name}) =~ $_->[1] } @KINDS;
    return $row ? $row->[0] : 'OTHER';
}

# An expression for the payload's bytes.
sub bytes {
    my ($routine, $kind, %has) = @_;
    return '0' unless $kind =~ /PUT|GET|ATOMIC|COLLECTIVE/;
    my $type  = $routine->{type};
    my $width = $type ? $type->{width} // "sizeof($type->{c})" : 'sizeof(uint64_t)';
    return "bsize * nblocks * $width" if $has{bsize};
    return "(size_t)$_ * $width" for grep { $has{$_} } qw(nelems nreduce);
    return $_ for grep { $has{$_} } qw(nbytes bytes);
    return $kind eq 'COLLECTIVE' ? '0' : $width;
}

# The same for a collective, after the statements that count what it sends to each member.
sub collective_bytes {
    my ($name, $bytes, %has) = @_;
    if ($has{arrays}) {
        my $where = $has{pes} ? 'pes, 0, pe_stride' : 'NULL, pe_offset, 0';
        return "tsr_profile_records(team, arrays, narrays, count, $where)";
    }
    return $bytes unless $name =~ /broadcast|collect|alltoall/;
    my $members = $has{PE_start} ? 'SHMEM_TEAM_WORLD, PE_start, logPE_stride, PE_size'
      : ($has{team} ? 'team' : 'SHMEM_TEAM_WORLD') . ', 0, 0, -1';
    my $spread = "tsr_profile_spread($members, " . ($has{PE_root} ? 'PE_root' : -1) . ", $bytes)";
    return $name =~ /alltoall/ ? "$spread * $bytes" : ($spread, $bytes);
}

sub wrapper {
    my ($routine, $kind) = @_;
    my ($name, $result, $params) = @$routine{qw(name result params)};
    my @names = map { $_->{name} } @$params;
    my %has   = map { $_ => 1 } @names;
    my @lines = bytes($routine, $kind, %has);
    @lines = collective_bytes($name, @lines, %has) if $kind eq 'COLLECTIVE';
    my $bytes  = pop @lines;
    my $pe     = !$has{pe} ? -1 : $has{ctx} ? 'tsr_profile_world_pe(ctx, pe)' : 'pe';
    my $remote = first { $has{$_} && $has{pe} } $kind eq 'GET' ? 'source' : 'dest';
    my $call   = "p$name(" . join(', ', @names) . ')';
    push @lines, "tsr_thread_log_t *timed = tsr_profile_enter(\"$name\", TSR_KIND_$kind, "
      . "TSR_CALLER, $bytes, $pe, " . ($remote // 'NULL') . ')',
      $result eq 'void' ? $call : declare($result, 'result') . " = $call",
      'tsr_profile_leave(timed)', $result eq 'void' ? () : 'return result';
    return 'TSR_WRAPPER ' . signature($result, "($name)", @$params) . "\n{\n"
      . join('', map { "    $_;\n" } @lines) . "}\n";
}

sub files {
    my ($file, @families) = @_;
    my @wrappers;
    for my $family (@families) {
        for my $group (groups($family)) {
            my $kind = kind($family, $group);
            push @wrappers, map { wrapper($_, $kind) } @{ $group->{routines} } if $kind ne 'NONE';
        }
    }
    my $start = qq{/* $NOTICE */\n#include "oshmem/tools/profile/record.h"\n};
    return ($file => join "\n", $start, @wrappers);
}

1;
