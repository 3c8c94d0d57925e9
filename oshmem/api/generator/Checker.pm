# wrappers.c, the checker's definitions of the routines. What a routine does is told by the function
# that its body calls; the checks themselves are declared in oshmem/tools/check/check.h.
package Checker;
use strict;
use warnings;
use Library;
use Model;

# Written by hand in init.c, or with nothing to check and open to any thread.
my $UNWRAPPED = qr/^(|init.*|start_pes|finalize|global_exit|my_pe|n_pes|query_.*|info_.*
  |.*_accessible|am_mutex_.*)$/x;

# The rules get $r: the words of Library::placeholders, `has` (the parameters), `body` and `op`.
# They return the statements before the call and, after 'CALL', those that follow it.
sub first_of { my ($r, @names) = @_; (grep { $r->{has}{$_} } @names)[0] }

sub transfer {
    my ($r, $direction) = @_;
    return "tsr_chk_transfer(&call, $r->{CTX}, $direction, dest, source, nelems, $r->{WIDTH}, pe)";
}

sub put {
    my ($r) = @_;
    my $signal = $r->{has}{sig_addr};
    my $lends  = $r->{has}{request} || $r->{NBI} eq 'true';
    return transfer($r, 'TSR_PUT'),
      $signal ? "tsr_chk_signal(&call, dest, nelems, $r->{WIDTH}, sig_addr, pe)" : (), 'CALL',
      $lends ? "tsr_chk_lend(&call, $r->{CTX}, source, nelems, $r->{WIDTH}, pe, "
      . ($signal ? 'true' : 'false') . ')' : ();
}

sub strided {
    my ($r, $operand) = @_;
    my $blocks = $r->{has}{bsize} ? 'bsize, nblocks' : '1, nelems';
    return "tsr_chk_strided(&call, $operand, $blocks, $r->{WIDTH}, pe)";
}

sub atomic {
    my $target = first_of($_[0], qw(dest source sig_addr));
    return "tsr_chk_atomic(&call, $target, sizeof *$target, pe)";
}

sub watch {
    my ($r) = @_;
    my $variable = first_of($r, qw(ivar ivars sig_addr));
    my $blocks = $r->{op} eq 'wait_until' || $r->{body} =~ /true\)$/ ? 'true' : 'false';
    return 'tsr_chk_watch(' . join(', ', '&call', $variable, first_of($r, 'nelems') // 1,
        "sizeof *$variable", (map { first_of($r, $_) // 'NULL' } qw(status indices)), $blocks) . ')';
}

sub fields { join ', ', map { ".$_ = $_" } grep { $_[0]{has}{$_} } @_[1 .. $#_] }

sub collective {
    my ($r, $shape) = @_;
    my $count = first_of($r, qw(nelems nreduce));
    my $type  = $r->{type} ? $r->{type}{typedef} // $r->{type}{name} : undef;
    my $identity = join ' ', grep { defined } $r->{op} =~ s/_to$//r, @$r{qw(OP EXCLUSIVE)}, $type,
      $r->{has}{pSync} && 'set';
    my @fields = (qq{.identity = "$identity"}, ".shape = TSR_SHAPE_$shape",
        $r->{has}{pSync} ? '.active_set = true'
        : '.team = ' . (first_of($r, qw(team parent_team)) // 'SHMEM_TEAM_WORLD'),
        fields($r, qw(PE_start logPE_stride PE_size pSync dest source pWrk PE_root)) || (),
        $count ? (".count = (size_t)$count", ".width = $r->{WIDTH}") : (),
        $shape eq 'ALLTOALL' ? fields($r, qw(dst sst)) || '.dst = 1, .sst = 1' : (),
        $r->{has}{request} ? '.nonblocking = true' : ());
    my @equal = grep { $r->{has}{$_} } $shape eq 'COLLECT' ? () : $count // (),
      qw(PE_root dst sst start stride size xrange id narrays);
    my $text = @equal ? join ', ', '"' . join(', ', map { "$_ %lld" } @equal) . '"',
      map { "(long long)$_" } @equal : '"%s", ""';
    my $check = 'tsr_chk_collective(&call, &(tsr_collective_t){' . join(', ', @fields) . "}, $text)";
    return $check unless $r->{has}{request};
    return "const uint64_t ticket = $check", 'CALL', 'tsr_chk_requested(ticket, *request)';
}

sub heap {
    my ($r) = @_;
    my @fields = (qq{.identity = "$r->{op}"}, fields($r, qw(ptr size alignment)),
        $r->{has}{count} ? '.count = count, .zeroed = true' : '.count = 1',
        $r->{op} =~ /_nb$/ ? '.nonblocking = true' : ());
    return 'const tsr_allocation_t allocation = {' . join(', ', @fields) . '}',
      ($r->{has}{size} ? 'size = ' : '') . 'tsr_chk_allocating(&call, &allocation)',
      $r->{has}{count} ? 'count = 1' : (), 'CALL',
      'tsr_chk_allocated(&call, &allocation, ' . ($r->{has}{size} ? 'result' : 'NULL') . ')';
}

sub split_team {
    my ($r) = @_;
    my @teams = grep { $r->{has}{$_} } qw(new_team xaxis_team yaxis_team);
    return collective($r, 'SYNC'), 'CALL',
      map { "tsr_chk_team_made(&call, parent_team, $_, *$teams[$_])" } 0 .. $#teams;
}

sub all { my $rule = pop; map { $_ => $rule } @_ }

my %RULES = (
    all(qw(put put_nb put_signal), \&put),
    all(qw(get get_nb), sub { transfer($_[0], 'TSR_GET') }),
    p     => sub { 'tsr_chk_remote(&call, dest, sizeof *dest, pe)' },
    g     => sub { 'tsr_chk_remote(&call, source, sizeof *source, pe)' },
    ibput => sub { strided($_[0], 'dest, dst') },
    ibget => sub { strided($_[0], 'source, sst') },
    all(qw(amo signal), \&atomic),
    all(qw(wait_until test all any some signal_fetch), \&watch),
    fence => sub { "tsr_chk_fence($_[0]{CTX})" },
    all(qw(quiet pe_quiet), sub { "tsr_chk_quiet(&call, $_[0]{CTX})" }),
    wait_req => sub { 'tsr_chk_await(&call, handle, true)' },
    test_req => sub { 'tsr_chk_await(&call, handle, false)' },
    all(qw(barrier broadcast collect fcollect alltoall reduce),
        sub { collective($_[0], uc $_[0]{op}) }),
    all(qw(sync exchange exchange_to), sub { collective($_[0], 'SYNC') }),
    scan      => sub { collective($_[0], 'REDUCE') },
    am_attach => sub { collective($_[0], 'BARRIER') },
    alltoall_global => sub {
        'tsr_chk_strided(&call, dest, 1, 1, (size_t)pshmem_n_pes(), bytes, pshmem_my_pe())',
          'tsr_chk_atomic(&call, counter, sizeof *counter, pshmem_my_pe())';
    },
    all(qw(malloc calloc align realloc free malloc_nb free_nb), \&heap),
    all(qw(team_split_strided team_split_2d), \&split_team),
    team_destroy    => sub { 'tsr_chk_team_ends(&call, team)' },
    ctx_create      => sub { 'CALL', 'tsr_chk_context_made(&call, SHMEM_TEAM_WORLD, *ctx)' },
    team_create_ctx => sub { 'CALL', 'tsr_chk_context_made(&call, team, *ctx)' },
    ctx_destroy     => sub { 'tsr_chk_context_ends(&call, ctx)' },
    set_lock  => sub { 'tsr_chk_locking(&call, lock, true)', 'CALL', 'tsr_chk_locked(&call, lock)' },
    test_lock => sub {
        'tsr_chk_locking(&call, lock, false)', 'CALL',
          "if (result == 0)\n        tsr_chk_locked(&call, lock)";
    },
    clear_lock => sub { 'tsr_chk_unlocking(&call, lock)' },
);

my %HANDLES = (shmem_ctx_t => 'tsr_chk_context', shmem_team_t => 'tsr_chk_team');

sub wrapper {
    my ($routine) = @_;
    my ($name, $result, $params) = @$routine{qw(name result params)};
    my %words = Library::placeholders($routine);
    my $body = ($routine->{group}{body} // '') =~ s{\b([A-Z]+)\b}{$words{$1} // $1}ger;
    my $op = $body =~ /^TSR_AMO_/ ? 'amo' : $body =~ /tsr_api_(\w+)/ ? $1 : '';
    return if $op =~ $UNWRAPPED || grep { $_->{type} eq '...' } @$params;

    my $r = { %words, type => $routine->{type}, body => $body, op => $op,
        has => { map { $_->{name} => 1 } @$params } };
    my @steps = $RULES{$op} ? $RULES{$op}->($r) : ();
    push @steps, 'CALL' unless grep { $_ eq 'CALL' } @steps;
    my $call = 'real(' . join(', ', map { $_->{name} } @$params) . ')';
    my $void = $result eq 'void';
    my $any_thread = $op =~ /_req$/ ? 'true' : 'false';
    my @lines = (
        "__typeof__(&p$name) real = TSR_REAL(p$name)",
        qq{const tsr_call_t call = TSR_CALL("$name")},
        "if (!tsr_chk_enter(&call, $any_thread))\n        return $call",
        (map { $HANDLES{ $_->{type} } ? "$HANDLES{$_->{type}}(&call, $_->{name})" : () } @$params),
        (map { $_ ne 'CALL' ? $_ : $void ? $call : declare($result, 'result') . " = $call" } @steps),
        'tsr_chk_leave()', $void ? () : 'return result');
    return 'TSR_EXPORT ' . signature($result, "p$name", @$params) . "\n{\n"
      . join('', map { "    $_;\n" } @lines) . "}\nTSR_EXPORT TSR_ALIAS($name);\n";
}

sub files {
    my ($file, @families) = @_;
    return ($file => join "\n", qq{/* $NOTICE */\n#include "oshmem/tools/check/check.h"\n},
        map { wrapper($_) } routines(@families));
}

1;
