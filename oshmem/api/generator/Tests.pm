# Test sources. routines.c, generics.c and overloads.cc are tables of calls for the checkers in
# test/api/typed, without the extensions, which have tests of their own. inline.c is the part
# of routines.c that the header defines. wrappers.c wraps every routine, for test/api/profiling.test.
package Tests;
use strict;
use warnings;
use Inline;
use Model;

sub kind {
    my ($type) = @_;
    return 'BYTES' if $type->{width};
    return $type->{part} ? 'COMPLEX' : 'REAL' if $type->{kind};
    return "INTEGER_KIND($type->{c})";
}

# Calls `callee` with the fields of a call_t that are named like the routine's parameters.
sub call {
    my ($callee, $routine, $c_type) = @_;
    my $group = $routine->{group};
    my @arguments = map {
        my $type = $_->{type} =~ s/TYPE/$c_type/r;
        $_->{type} eq 'TYPE'    ? "*(const $type *)c->$_->{name}"
          : $_->{type} =~ /TYPE/ ? "($type)c->$_->{name}"
          :                        "c->$_->{name}"
    } parameters($group, $routine->{context});
    my %store = (void => '', TYPE => "*($c_type *)c->fetch = ");
    return ($store{ $group->{result} } // 'c->answer = (size_t)')
      . "$callee(" . join(', ', @arguments) . ')';
}

# Each case is [callee, routine, and a C type to use in place of the routine's own].
sub table {
    my ($table, $area_of, @cases) = @_;
    my ($calls, $rows, $number) = ('', '', 0);
    for my $case (grep { $_->[1]{type} } @cases) {
        my ($callee, $routine, $c_type) = @$case;
        my ($group, $type) = @$routine{qw(group type)};
        $c_type //= $type->{c};
        my %has = map { $_->{name} => 1 } @{ $group->{params} };
        my $operation = spell($group->{pattern}, '') =~ s/^shmem_+//r;
        my $nbi = $operation =~ s/_nbi$//;
        my @flags =
          ($routine->{context}, $nbi, $group->{result} eq 'TYPE' || $has{fetch}, $has{pSync});
        $calls .= 'static void call' . ++$number . "(call_t *c)\n{\n    "
          . call($callee, $routine, $c_type) . ";\n}\n";
        $rows .= '    {' . join(', ', qq{"$callee as $routine->{name}"}, qq{"$operation"},
            "check_$area_of->{$group}", "call$number", $type->{width} // "sizeof($c_type)",
            kind($type), map { $_ ? 'true' : 'false' } @flags) . "},\n";
    }
    return qq{#include "typed.h"\n\n$calls\nstatic const routine_t rows[] = {\n$rows};\n}
      . "const table_t $table = {rows, $number};\n";
}

sub wrapper {
    my ($routine) = @_;
    my ($name, $result, $params) = @$routine{qw(name result params)};
    my $call = "p$name(" . join(', ', grep { $_ } map { $_->{name} } @$params) . ')';
    my @lines = $result eq 'void' ? ($call, 'leave()')
      : (declare($result, 'result') . " = $call", 'leave()', 'return result');
    return signature($result, "($name)", @$params) . "\n{\n"
      . join('', map { "    $_;\n" } qq{enter("$name")}, @lines) . "}\n";
}

sub files {
    my ($file, @families) = @_;
    my %area_of = map { my $area = $_->{area}; map { $_ => $area } groups($_) } @families;
    my @typed = map { ["($_->{name})", $_] } routines(standard(@families));
    my @generic = map { my $name = $_->{name}; map { [$name, $_] } @{ $_->{routines} } }
      generics(standard(@families));
    my @std_complex = map { [@$_, "std::complex<$_->[1]{type}{part}>"] }
      grep { $_->[1]{type} && $_->[1]{type}{part} } @typed, @generic;
    my %make = (
        'routines.c'   => sub { table('routines', \%area_of, @typed) },
        'inline.c'     =>
          sub { table('routines', \%area_of, grep { Inline::is_inline($_->[1]) } @typed) },
        'generics.c'   => sub { table('generics', \%area_of, @generic) },
        'overloads.cc' => sub {
            "#include <complex>\n" . table('overloads', \%area_of, @generic, @std_complex);
        },
        'wrappers.c' => sub {
            join "\n", qq{#include "trace.h"\n}, map { wrapper($_) } routines(@families);
        },
    );
    return ($file => "/* $NOTICE */\n" . $make{$file}->());
}

1;
