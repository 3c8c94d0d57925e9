# What the checker's wrappers tell the race detector: see oshmem/tools/check/races/races.h.
# A rule is like those of Checker.pm, which uses these.
package Races;
use strict;
use warnings;
use Kinds;
use Model;

sub operation {
    my ($r, $routine) = @_;
    my ($group, $kind) = ($routine->{group}, $routine->{group}{kind});
    my $atomic  = $kind eq 'atomic';
    my $fetches = $r->{local_dest} || $routine->{result} ne 'void';
    my $fields  = fields(
        ctx => $r->{CTX}, pe => $r->{pe}, remote => $r->{remote_dest} // $r->{remote_source},
        local => $r->{local_dest} // $r->{local_source}, signal => $r->{signal},
        value => $kind eq 'put_value' ? "&$r->{value}" : undef,
        width => $r->{WIDTH}, block => $r->{block} // 1, count => $r->{count} // 1,
        remote_stride => $r->{ $fetches ? 'source_stride' : 'dest_stride' } // 1,
        local_stride  => $r->{ $fetches ? 'dest_stride' : 'source_stride' } // 1,
        type    => $atomic ? "TSR_RACE_TYPE($r->{TYPE})" : undef,
        writes  => $r->{remote_dest} && 'true',
        fetches => $fetches ? 'true' : undef,
        nonblocking => $group->{nonblocking} && 'true');
    return "const tsr_operation_t operation = {$fields}", 'tsr_race_operation(&call, &operation)',
      'CALL', $fetches && !$group->{nonblocking} ? 'tsr_race_fetched(&operation)' : ();
}

# A routine whose result is a size finds some of its variables, or one.
sub watch {
    my ($r, $routine) = @_;
    my $found = $r->{indices} ? "$r->{indices}, result"
      : $r->{count} && $routine->{result} eq 'size_t' ? '&result, 1' : 'NULL, 0';
    return 'CALL', "tsr_race_waited($r->{watched}, sizeof *$r->{watched}, "
      . join(', ', $r->{count} // 1, $r->{mask} // 'NULL', $found) . ')';
}

sub lookup {
    my ($r, $routine) = @_;
    return $routine->{result} eq 'void *' ? ('CALL', "tsr_race_pointer($r->{address}, result)") : ();
}

my %RULES = Kinds::table('Races.pm',
    'init finalize global_exit pcontrol nothing query mutex mutex_lock' => sub { () },
    'session am_detach am_quiet am_poll team_destroy'                   => sub { () },

    # The other checks of these tell the detector.
    'quiet set_lock test_lock clear_lock ctx_create ctx_destroy'            => sub { () },
    'barrier sync broadcast collect fcollect alltoall reduce scan exchange' => sub { () },
    'malloc calloc align realloc free team_split_strided team_split_2d'     => sub { () },
    'alltoallv team_split_color team_create'                                => sub { () },

    'put get put_value get_value put_strided get_strided atomic signal' => \&operation,
    'wait test'      => \&watch,
    lookup           => \&lookup,
    fence            => sub { "tsr_race_fence($_[0]{CTX})" },
    wait_request     => sub { 'CALL', 'tsr_race_awaited()' },
    test_request     => sub { 'CALL', "if (*$_[0]{result})\n        tsr_race_awaited()" },
    alltoall_counted => sub {
        'tsr_race_counted(&call, '
          . join(', ', @{ $_[0] }{qw(symmetric_dest symmetric_source bytes signal)}) . ')';
    },
    am_attach => sub { 'tsr_race_handlers()' },
    am_send => sub { $_[0]{token} ? 'tsr_race_reply()' : "tsr_race_message($_[0]{pe})" },
);

sub rules { \%RULES }

1;
