# The profiler's wrappers (see oshmem/tools/profile/record.h). A routine's kind says what it is
# counted as, and its roles how much it moves, and where to.
package Profile;
use strict;
use warnings;
use Kinds;
use Model;

my %COUNTS_AS = Kinds::table('Profile.pm',
    # No wrapper: they only look something up, or the profiler's init.c has one.
    'init finalize global_exit pcontrol nothing query lookup' => undef,

    'put put_value put_strided am_send'                                         => 'PUT',
    'get get_value get_strided'                                                 => 'GET',
    'atomic signal'                                                             => 'ATOMIC',
    'broadcast collect fcollect alltoall alltoall_counted reduce scan exchange' => 'COLLECTIVE',
    'alltoallv'                                                                 => 'COLLECTIVE',
    'team_split_color team_create'                                              => 'SETUP',
    'barrier sync'                                                              => 'BARRIER',
    'wait wait_request set_lock mutex_lock am_quiet'                            => 'WAIT',
    'test test_request test_lock am_poll'                                       => 'POLL',
    'malloc calloc align realloc free'                                          => 'SETUP',
    'team_split_strided team_split_2d team_destroy'                             => 'SETUP',
    'fence quiet'                                                               => 'ORDER',
    'ctx_create ctx_destroy session clear_lock mutex am_attach am_detach'       => 'OTHER',
);

# The time of these two classes is waiting, which a call that only starts something does not do.
my %IF_NONBLOCKING = (BARRIER => 'COLLECTIVE', SETUP => 'OTHER');

# An expression for the payload's bytes.
sub bytes {
    my ($routine, $class) = @_;
    return '0' unless $class =~ /PUT|GET|ATOMIC|COLLECTIVE/;
    my ($type, $r) = @$routine{qw(type roles)};
    my $width = $type ? $type->{width} // "sizeof($type->{c})" : 'sizeof(uint64_t)';
    return "$r->{block} * $r->{count} * $width" if $r->{block};
    return "(size_t)$r->{count} * $width" if $r->{count};
    return $r->{bytes} // ($class eq 'COLLECTIVE' ? '0' : $width);
}

# The same for a collective, after the statements that count what it sends to each member.
sub collective_bytes {
    my ($routine, $bytes) = @_;
    my ($kind, $r) = ($routine->{group}{kind}, $routine->{roles});
    if ($kind eq 'exchange') {
        return 'tsr_profile_records(' . join(', ', @$r{qw(team arrays array_count record_count)},
            $r->{pe_list} // 'NULL', $r->{pe_offset} // 0, $r->{pe_stride} // 0) . ')';
    }
    my @members = ($r->{team} // 'SHMEM_TEAM_WORLD',
        $r->{set_start} ? @$r{qw(set_start set_stride set_size)} : (0, 0, -1));
    if ($kind eq 'reduce' || $kind eq 'scan') {
        my $reach = $kind eq 'reduce' ? 'ALL' : $routine->{group}{exclusive} ? 'EXCLUSIVE' : 'INCLUSIVE';
        return ('tsr_profile_contribute(' . join(', ', @members, "TSR_REACH_$reach", $bytes) . ')', $bytes);
    }
    return 'tsr_profile_blocks(' . join(', ', @members, $r->{sizes}) . ')' if $r->{sizes};
    my $each_its_own = grep { $kind eq $_ } qw(alltoall alltoall_counted);
    return $bytes unless $each_its_own || grep { $kind eq $_ } qw(broadcast collect fcollect);
    my $spread = 'tsr_profile_spread(' . join(', ', @members, $r->{root} // -1, $bytes) . ')';
    return $each_its_own ? "$spread * $bytes" : ($spread, $bytes);
}

# The statement that ends a call. One that may be a poll tells what it found.
sub leave {
    my ($routine, $class, $bytes) = @_;
    my $may_poll = $class =~ /GET|ATOMIC|POLL/ && !$routine->{group}{nonblocking};
    return 'tsr_profile_leave_with_value(counted, tsr_profile_bits(&result, sizeof result))'
      if $may_poll && $routine->{result} ne 'void';
    return "tsr_profile_leave_with_data(counted, $routine->{roles}{local_dest}, $bytes)"
      if $may_poll && $routine->{group}{kind} eq 'get';
    return 'tsr_profile_leave(counted)';
}

sub wrapper {
    my ($routine) = @_;
    my ($name, $result, $params, $r) = @$routine{qw(name result params roles)};
    my $class = $COUNTS_AS{ $routine->{group}{kind} } or return;
    $class = $IF_NONBLOCKING{$class} // $class if $routine->{group}{nonblocking};
    my @lines = bytes($routine, $class);
    @lines = collective_bytes($routine, @lines) if $class eq 'COLLECTIVE';
    my $bytes = pop @lines;
    my $pe = !$r->{pe} ? -1
      : $r->{context} ? "tsr_profile_world_pe($r->{context}, $r->{pe})" : $r->{pe};
    my $remote = $r->{pe} && ($r->{remote_dest} // $r->{remote_source} // $r->{signal});
    # What a test looks at is the first thing that it has a pointer to.
    ($remote) = map { "(const void *)$_->{name}" } grep { $_->{type} =~ /\*/ } @$params if $class eq 'POLL';
    my $call   = "p$name(" . join(', ', map { $_->{name} } @$params) . ')';
    push @lines, "tsr_call_state_t *counted = tsr_profile_enter(\"$name\", TSR_KIND_$class, "
      . "TSR_CALLER, $bytes, $pe, " . ($remote // 'NULL') . ')',
      $result eq 'void' ? $call : declare($result, 'result') . " = $call",
      leave($routine, $class, $bytes), $result eq 'void' ? () : 'return result';
    return 'TSR_WRAPPER ' . signature($result, "($name)", @$params) . "\n{\n"
      . join('', map { "    $_;\n" } @lines) . "}\n";
}

sub files {
    my ($file, @families) = @_;
    return ($file => join "\n", qq{/* $NOTICE */\n#include "oshmem/tools/profile/record.h"\n},
        map { wrapper($_) } routines(@families));
}

1;
