# wrappers.c, the checker's definitions of the routines. A routine's kind chooses its checks, which
# oshmem/tools/check/check.h declares, and its roles give their arguments.
package Checker;
use strict;
use warnings;
use Kinds;
use Library;
use Model;

# A rule gets $r, which has the parameters' names by role and the words of Library::placeholders,
# and the routine. It returns the statements before the call and, after 'CALL', those that follow.
sub check { my $name = shift; "tsr_chk_$name(" . join(', ', '&call', @_) . ')' }
sub boolean { $_[0] ? 'true' : 'false' }

sub all_with {
    my ($routine, $role) = @_;
    return map { $_->{name} } grep { $_->{role} eq $role } @{ $routine->{params} };
}

sub transfer {
    my ($r, $direction, @buffers) = @_;
    return check('transfer', $r->{CTX}, $direction, @$r{ @buffers, qw(count WIDTH pe) });
}

sub put {
    my ($r, $routine) = @_;
    return transfer($r, 'TSR_PUT', qw(remote_dest local_source)),
      $r->{signal} ? check('signal', @$r{qw(remote_dest count WIDTH signal pe)}) : (), 'CALL',
      $routine->{group}{nonblocking}
      ? check('lend', @$r{qw(CTX local_source count WIDTH pe)}, boolean($r->{signal})) : ();
}

sub element {
    my ($check, $r) = @_;
    my $target = $r->{remote_dest} // $r->{remote_source} // $r->{signal};
    return check($check, $target, "sizeof *$target", $r->{pe});
}

sub strided {
    my ($r, @operand) = @_;
    return check('strided', @$r{@operand}, $r->{block} // 1, @$r{qw(count WIDTH pe)});
}

sub watch {
    my ($r, $routine) = @_;
    return check('watch', $r->{watched}, $r->{count} // 1, "sizeof *$r->{watched}",
        (map { $_ // 'NULL' } @$r{qw(mask indices)}), boolean($routine->{group}{kind} eq 'wait'));
}

sub collective {
    my ($shape, $r, $routine) = @_;
    my ($group, $type) = @$routine{qw(group type)};
    my $identity = join ' ', grep { defined } $group->{kind}, $r->{OP},
      $group->{kind} eq 'scan' ? $r->{EXCLUSIVE} : (), $type && ($type->{typedef} // $type->{name}),
      $r->{set_start} && 'set';
    my $fields = fields(
        identity => qq{"$identity"}, shape => "TSR_SHAPE_$shape",
        $r->{set_start} ? (active_set => 'true') : (team => $r->{team} // 'SHMEM_TEAM_WORLD'),
        PE_start => $r->{set_start}, logPE_stride => $r->{set_stride}, PE_size => $r->{set_size},
        pSync => $r->{set_sync}, dest => $r->{symmetric_dest}, source => $r->{symmetric_source},
        pWrk => $r->{set_work}, PE_root => $r->{root},
        $r->{count} ? (count => "(size_t)$r->{count}", width => $r->{WIDTH}) : (),
        $shape eq 'ALLTOALL' ? (dst => $r->{dest_stride} // 1, sst => $r->{source_stride} // 1)
        : (),
        $group->{nonblocking} ? (nonblocking => 'true') : ());
    my @equal = map { all_with($routine, $_) } $shape eq 'COLLECT' ? () : 'count',
      qw(root dest_stride source_stride agreed array_count);
    my $format = join ', ', map { "$_ %lld" } @equal;
    my @text = @equal ? (qq{"$format"}, map { "(long long)$_" } @equal) : ('"%s"', '""');
    my $check = check('collective', "&(tsr_collective_t){$fields}", @text);
    return $check unless $r->{new_request};
    return "const uint64_t ticket = $check", 'CALL',
      "tsr_chk_requested(ticket, *$r->{new_request})";
}

sub heap {
    my ($r, $routine) = @_;
    my ($kind, $nonblocking) = @{ $routine->{group} }{qw(kind nonblocking)};
    my $fields = fields(
        identity => $nonblocking ? qq{"${kind}_nb"} : qq{"$kind"},
        ptr => $r->{allocation}, size => $r->{bytes}, alignment => $r->{alignment},
        count => $r->{count} // 1, $kind eq 'calloc' ? (zeroed => 'true') : (),
        $nonblocking ? (nonblocking => 'true') : ());
    return "const tsr_allocation_t allocation = {$fields}",
      ($r->{bytes} ? "$r->{bytes} = " : '') . check('allocating', '&allocation'),
      $r->{count} ? "$r->{count} = 1" : (), 'CALL',
      check('allocated', '&allocation', $r->{bytes} ? 'result' : 'NULL');
}

sub split_team {
    my ($r, $routine) = @_;
    my @teams = all_with($routine, 'new_team');
    return collective('SYNC', @_), 'CALL',
      map { check('team_made', $r->{team}, $_, "*$teams[$_]") } 0 .. $#teams;
}

# The parent sees no collective, so the range tells such teams apart.
sub create_team {
    my ($r, $routine) = @_;
    my ($start, $stride, $size) = all_with($routine, 'agreed');
    my $range = "(int)(((unsigned)$start * 8191 + (unsigned)$stride) * 8191 + (unsigned)$size)";
    return 'CALL', check('team_made', $r->{team} // 'SHMEM_TEAM_WORLD', $range, "*$r->{new_team}");
}

sub alltoall_counted {
    my ($r) = @_;
    my $me = 'pshmem_my_pe()';
    return check('strided', $r->{symmetric_dest}, 1, 1, '(size_t)pshmem_n_pes()', $r->{bytes}, $me),
      check('atomic', $r->{signal}, "sizeof *$r->{signal}", $me);
}

sub take_lock {
    my ($r, $routine) = @_;
    my $blocks = $routine->{group}{kind} eq 'set_lock';
    return check('locking', $r->{lock}, $r->{WIDTH} // 'sizeof(long)', boolean($blocks)), 'CALL',
      ($blocks ? '' : "if (result == 0)\n        ") . check('locked', $r->{lock});
}

my %RULES = Kinds::table('Checker.pm',
    # No wrapper: init.c has one, or there is nothing to check and any thread may call.
    'init finalize global_exit pcontrol nothing query mutex mutex_lock' => undef,

    # Only the calling thread and the handles are checked.
    'lookup session am_detach am_send am_quiet am_poll' => sub { () },

    put                   => \&put,
    get                   => sub { transfer($_[0], 'TSR_GET', qw(local_dest remote_source)) },
    'put_value get_value' => sub { element('remote', @_) },
    put_strided           => sub { strided($_[0], qw(remote_dest dest_stride)) },
    get_strided           => sub { strided($_[0], qw(remote_source source_stride)) },
    'atomic signal'       => sub { element('atomic', @_) },
    'wait test'           => \&watch,
    fence                 => sub { "tsr_chk_fence($_[0]{CTX})" },
    quiet                 => sub {
        $_[0]{pe_list} ? check('quiet_pes', @{ $_[0] }{qw(CTX pe_list count)})
          : check('quiet', $_[0]{CTX});
    },
    wait_request          => sub { check('await', $_[0]{request}, 'true') },
    test_request          => sub { check('await', $_[0]{request}, 'false') },
    'set_lock test_lock'  => \&take_lock,
    clear_lock            => sub { check('unlocking', $_[0]{lock}) },

    'broadcast collect fcollect alltoall' => sub { collective(uc $_[1]{group}{kind}, @_) },
    'barrier am_attach'                   => sub { collective('BARRIER', @_) },
    'sync exchange alltoallv'                 => sub { collective('SYNC', @_) },
    'reduce scan'                         => sub { collective('REDUCE', @_) },
    alltoall_counted                      => \&alltoall_counted,

    'malloc calloc align realloc free' => \&heap,
    'team_split_strided team_split_2d team_split_color' => \&split_team,
    team_destroy                       => sub { check('team_ends', $_[0]{team} // "*$_[0]{old_team}") },
    team_create                        => \&create_team,
    ctx_destroy                        => sub { check('context_ends', $_[0]{context}) },
    ctx_create                         => sub {
        'CALL', check('context_made', $_[0]{team} // 'SHMEM_TEAM_WORLD', "*$_[0]{new_context}");
    },
);

require Races;

my %HANDLES = (context => 'context', team => 'team', other_team => 'team');

# A rule's statements before the call, and those after it.
sub steps {
    my ($rule, $routine) = @_;
    my @steps = $rule->({ %{ $routine->{roles} }, Library::placeholders($routine) }, $routine);
    my ($call) = grep { $_ == @steps || $steps[$_] eq 'CALL' } 0 .. @steps;
    return [@steps[0 .. $call - 1]], [@steps[$call + 1 .. $#steps]];
}

sub wrapper {
    my ($routine, $number) = @_;
    my ($name, $result, $params, $roles) = @$routine{qw(name result params roles)};
    my ($checks, $races) = map { [steps($_->{ $routine->{group}{kind} }, $routine)] } \%RULES,
      Races::rules();
    my @steps = map { @$_ } $checks->[0], $races->[0], ['CALL'], $checks->[1], $races->[1];
    my $call = 'real(' . join(', ', map { $_->{name} } @$params) . ')';
    my $void = $result eq 'void';
    my $any_thread = boolean($roles->{request});
    my @lines = (
        "__typeof__(&p$name) real = TSR_REAL(p$name)",
        qq{const tsr_call_t call = TSR_CALL("$name", $number)},
        "if (!tsr_chk_enter(&call, $any_thread))\n        return $call",
        (map { $HANDLES{ $_->{role} } ? check($HANDLES{ $_->{role} }, $_->{name}) : () } @$params),
        (map { $_ ne 'CALL' ? $_ : $void ? $call : declare($result, 'result') . " = $call" } @steps),
        'tsr_chk_leave()', $void ? () : 'return result');
    return 'TSR_EXPORT ' . signature($result, "p$name", @$params) . "\n{\n"
      . join('', map { "    $_;\n" } @lines) . "}\nTSR_EXPORT TSR_ALIAS($name);\n";
}

sub files {
    my ($file, @families) = @_;
    my @routines = grep { $RULES{ $_->{group}{kind} } } routines(@families);
    my $names = join '', map { qq{    "$_->{name}",\n} } @routines;
    return ($file => join "\n", qq{/* $NOTICE */\n#include "oshmem/tools/check/races/races.h"\n},
        "const char *const tsr_chk_routines[] = {\n$names};",
        'const size_t tsr_chk_routine_count = ' . @routines . ";\n",
        map { wrapper($routines[$_], $_) } 0 .. $#routines);
}

1;
