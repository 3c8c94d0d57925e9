# wrappers.c, the hostile network's definitions of the routines. They call what
# oshmem/tools/hostile/hostile.h declares.
package Hostile;
use strict;
use warnings;
use Kinds;
use Library;
use Model;

# A rule gets what those of Checker.pm get. It returns some of: `held`, an expression that is true
# if the library is not to be called; `before` and `after` that call; and a `definition` to precede.
sub held {
    my ($r, @more) = @_;
    my $remote = $r->{remote_dest} // $r->{remote_source} // $r->{signal};
    my $local = $r->{local_dest} // $r->{local_source};
    return '(tsr_held_t){' . fields(site => "tsr_program_site($r->{ROUTINE}, __builtin_return_address(0))",
        ctx => $r->{CTX},
        pe => $r->{pe}, remote => "(void *)$remote", local => $local && "(void *)$local", @more)
      . '}';
}

sub make_way { (before => 'tsr_hostile_make_way(' . held(@_) . ')') }

sub transfer {
    my ($r, $routine) = @_;
    my $held = held($r, bytes => "tsr_chk_bytes($r->{count}, $r->{WIDTH})",
        $r->{signal} ? (signal => $r->{signal}, value => $r->{value},
            option => $r->{option} // 'SHMEM_SIGNAL_SET') : ());
    return make_way($r) unless $r->{remote_dest} || $routine->{group}{nonblocking};

    # Waiting for a null request is a quiet.
    my $request = $r->{new_request};
    return (held => $r->{remote_dest} ? "tsr_hostile_put($held, $r->{NBI})" : "tsr_hostile_get($held)",
        $request ? (instead => "if ($request)\n            *$request = NULL") : ());
}

sub atomic {
    my ($r, $routine) = @_;
    return make_way($r, atomic => 'true') if $routine->{result} ne 'void';
    my $type = $r->{TYPE} // 'uint64_t';
    my @operands = grep { $r->{$_} } qw(value compare);
    my %argument = (context => 'SHMEM_CTX_DEFAULT', pe => 'held->pe', local_dest => 'held->local',
        map { $_ => "*($type *)memcpy(&($type){0}, &held->$_, sizeof($type))" } @operands);
    my $arguments = join ', ', map { $argument{ $_->{role} } // 'held->remote' } @{ $routine->{params} };
    my $run = "run_$routine->{name}";
    return (
        definition => "static void $run(const tsr_held_t *held)\n{\n"
          . "    TSR_REAL(p$routine->{name})($arguments);\n}\n",
        held => 'tsr_hostile_atomic(' . held($r, run => $run, bytes => "sizeof($type)",
            map { $_ => "*(uint64_t *)memcpy(&(uint64_t){0}, &$r->{$_}, sizeof($type))" } @operands)
          . ')');
}

sub drain { (before => "tsr_queue_drain($_[0], TSR_EVERY_PE)") }

sub drain_own {
    my ($ctx) = @_;
    return (before => "if ($ctx != SHMEM_CTX_INVALID)\n        tsr_queue_drain($ctx, TSR_EVERY_PE)");
}

my %RULES = Kinds::table('Hostile.pm',
    'init pcontrol nothing query session ctx_create team_create' => undef,

    # These hold nothing and complete nothing, but handlers may run in them.
    'wait test set_lock test_lock mutex mutex_lock am_detach am_poll' => sub { () },
    'sync broadcast collect fcollect alltoall reduce scan exchange' => sub { () },
    'alltoallv team_split_strided team_split_2d team_split_color'   => sub { () },

    'get_value get_strided' => sub { make_way($_[0]) },
    'put get'       => \&transfer,
    'atomic signal' => \&atomic,
    put_value       => sub {
        my ($r) = @_;
        (held => 'tsr_hostile_put(' . held({ %$r, local_source => "&$r->{value}" },
            bytes => $r->{WIDTH}) . ', false)');
    },
    put_strided => sub {
        my ($r) = @_;
        (held => 'tsr_hostile_put_strided(' . join(', ', held($r), $r->{WIDTH}, $r->{block} // 1,
            @$r{qw(count dest_stride source_stride)}) . ')');
    },
    fence => sub { (before => "tsr_hostile_fence($_[0]{CTX})") },
    quiet => sub {
        my ($r) = @_;
        $r->{pe_list} ? (before => "tsr_hostile_quiet_pes($r->{CTX}, $r->{pe_list}, $r->{count})")
          : drain_own($r->{CTX});
    },
    lookup => sub {
        $_[1]{result} eq 'void *' ? (after => "tsr_hostile_pointer($_[0]{address}, result)") : ();
    },
    ctx_destroy => sub { drain_own($_[0]{context}) },
    'barrier clear_lock malloc calloc align realloc free' => sub { drain('SHMEM_CTX_DEFAULT') },
    'wait_request test_request alltoall_counted am_attach am_send am_quiet'
      => sub { drain('SHMEM_CTX_DEFAULT') },
    'team_destroy finalize global_exit' => sub { drain('SHMEM_CTX_INVALID') },
);

sub wrapper {
    my ($routine) = @_;
    my ($name, $result, $params, $roles) = @$routine{qw(name result params roles)};
    my $rule = $RULES{ $routine->{group}{kind} } or return;
    my %part = $rule->({ %$roles, Library::placeholders($routine) }, $routine);
    my $call = 'real(' . join(', ', map { $_->{name} } @$params) . ')';
    my $void = $result eq 'void';
    my @lines = (
        "__typeof__(&p$name) real = TSR_REAL(p$name)",
        "if (!tsr_hostile_enter())\n        " . ($routine->{group}{noreturn} ? $call : "return $call"),
        $part{before} // (),
        $part{held} ? "if (!$part{held})\n        $call"
          . ($part{instead} ? ";\n    else $part{instead}" : '')
        : $void ? $call : declare($result, 'result') . " = $call",
        $part{after} // (),
        $routine->{group}{noreturn} ? '__builtin_trap()' : 'tsr_hostile_leave()',
        $void ? () : 'return result');
    return ($part{definition} // '') . 'TSR_EXPORT ' . signature($result, "p$name", @$params)
      . "\n{\n" . join('', map { "    $_;\n" } @lines) . "}\nTSR_EXPORT TSR_ALIAS($name);\n";
}

sub files {
    my ($file, @families) = @_;
    return ($file => join "\n", qq{/* $NOTICE */\n#include "oshmem/tools/hostile/hostile.h"\n},
        map { wrapper($_) } routines(@families));
}

1;
