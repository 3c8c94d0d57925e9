# The header's own definitions of scalar puts, gets and blocking atomics, and of the default
# context's fence and quiet. include/tessera/api/in_place.h has the steps that they share.
# twins.inc lists their pshmem_ names for oshmem/core/rma/view.c.
package Inline;
use strict;
use warnings;
use Model;

# What is done at AT, the target's copy. The memory orders are those of the library's own routines,
# whose reasons are in <tessera/framework/atomic.h> and mca/spml/base/base.h. AT is volatile, which
# keeps a store in one piece. A get does without, since that would cost gcc an instruction.
my %OPERATIONS = (
    put_value     => '*AT = VALUE',
    get_value     => 'RESULT = *(const TYPE *)tsr_at; __atomic_thread_fence(__ATOMIC_ACQUIRE)',
    fence         => '__atomic_thread_fence(__ATOMIC_RELEASE)',
    quiet         => 'tsr_full_fence()',
    TSR_AMO_FETCH => 'tsr_full_fence(); __atomic_load(AT, &RESULT, __ATOMIC_ACQUIRE)',
    TSR_AMO_SET   => '__atomic_store(AT, &VALUE, __ATOMIC_RELEASE)',
    TSR_AMO_SWAP  => '__atomic_exchange(AT, &VALUE, &RESULT, __ATOMIC_SEQ_CST)',
    TSR_AMO_COMPARE_SWAP => 'RESULT = COMPARE; '
      . '__atomic_compare_exchange_n(AT, &RESULT, VALUE, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)',
    map { ("TSR_AMO_\U$_" => "RESULT = __atomic_fetch_$_(AT, VALUE, __ATOMIC_SEQ_CST)") }
      qw(add and or xor),
);

sub is_inline {
    my ($routine) = @_;
    my ($kind, $nonblocking) = @{ $routine->{group} }{qw(kind nonblocking)};
    return ($kind =~ /^(put_value|get_value|atomic)$/ && !$nonblocking)
      || ($kind =~ /^(fence|quiet)$/ && !@{ $routine->{params} });
}

# What must hold for a routine to work in place. It sets tsr_at if the routine has a target.
sub condition {
    my ($routine, $named) = @_;
    my $target = $named->{remote_dest} // $named->{remote_source} // return 'tsr_view_settled()';
    my $pe = $named->{context} ? "tsr_view_pe($named->{context}, $named->{pe})" : $named->{pe};
    return $routine->{group}{kind} eq 'atomic'
      ? "tsr_view_find_word($target, sizeof *$target, $pe, &tsr_at)"
      : "tsr_view_find($target, $pe, &tsr_at)";
}

sub definition {
    my ($routine) = @_;
    my ($name, $result, $group) = @$routine{qw(name result group)};
    my @params = map { +{ %$_, name => "tsr_$_->{name}" } } @{ $routine->{params} };
    my %named = map { $_->{role} => $_->{name} } @params;
    my $type = $routine->{type} ? $routine->{type}{c} : '';
    my $returns = $result ne 'void';

    my %words = (TYPE => $type, AT => "(volatile $type *)tsr_at", VALUE => $named{value} // 1,
        COMPARE => $named{compare}, RESULT => 'tsr_result');
    my $operation = $OPERATIONS{ $group->{OP} // $group->{kind} };
    $operation =~ s/^RESULT = // unless $returns;
    $operation =~ s/\b(TYPE|AT|VALUE|COMPARE|RESULT)\b/$words{$1}/g;

    # The way to a remote PE is shorter with the test for a tool last. But a tool may be there to
    # catch a context that is gone, so that must not be read before.
    my @conditions = (condition($routine, \%named), 'TSR_USUALLY(!tsr_wrapped)');
    @conditions = reverse @conditions if $named{context};
    my @lines = (
        "const uintptr_t tsr_wrapped = TSR_WRAPPED($name);",
        $type ? 'void *tsr_at;' : (),
        $returns ? "$type tsr_result;" : (),
        'if (' . join(' && ', @conditions) . ') {',
        (map { "    $_;" } split(/; /, $operation), 'TSR_AS_A_CALL()',
            $returns ? 'return tsr_result' : 'return'),
        '}',
        ($returns ? 'return ' : '') . "TSR_LINKED($name)(" . join(', ', map { $_->{name} } @params) . ');',
    );
    $_->{name} = "TSR_TARGET($_->{name})" for grep { $_->{role} =~ /^remote_/ } @params;
    my $text = qq{extern TSR_DIRECT __typeof__($name) tsr_p$name __asm__("p$name");\n}
      . 'TSR_INLINE_ROUTINE ' . signature($result, $name, @params) . "\n{\n"
      . join('', map { "    $_\n" } @lines) . "}\n";
    return $type ? $text : "#ifndef TSR_INLINE_BY_OVERLOAD\n$text#endif\n";
}

sub files {
    my ($file, @families) = @_;
    my @routines = grep { is_inline($_) } routines(standard(@families));
    return ($file => "/* $NOTICE */\n" . join '', map { qq{"p$_->{name}\\0"\n} } @routines)
      if $file eq 'twins.inc';
    my $text = join "\n", map { definition($_) } @routines;
    return ($file => <<"END");
/* $NOTICE
 * Include <shmem.h>, not this file. */

#pragma GCC system_header
#pragma GCC visibility push(default)
$text#pragma GCC visibility pop
END
}

1;
