# The generated parts of the public headers. include/shmem.h and include/tessera/api/select.h
# define the macros that they use.
package Headers;
use strict;
use warnings;
use List::Util qw(uniq);
use Model;

# The typedefs keep -pedantic quiet in C89 and C++.
sub portable { $_[0] =~ s/\b([fd])\w+ _Complex/tsr_complex$1_t/gr }

sub deprecation {
    my ($routine) = @_;
    my $group = $routine->{group};
    return '' unless $group->{deprecated};
    my $use = join ' and ', map { spell($_, $routine->{type} && $routine->{type}{name}) }
      split /,/, $group->{use} // '';
    return qq{TSR_DEPRECATED("since OpenSHMEM $group->{deprecated}}
      . ($use && "; use $use") . '") ';
}

# Parameters have no names, so that a program's macros cannot clash with them.
sub prototype_of {
    my ($routine, $prefix, $warns) = @_;
    my @params = map { +{ type => $_->{type}, name => '' } } @{ $routine->{params} };
    my $text = portable(signature($routine->{result}, $prefix . $routine->{name}, @params));
    return ($text =~ /long long/ ? 'TSR_EXTENSION ' : '') . ($warns ? deprecation($routine) : '')
      . ($routine->{group}{noreturn} ? 'TSR_NORETURN ' : '') . "TSR_DIRECT $text;\n";
}

sub prototypes {
    my ($prefix, @families) = @_;

    # Marking one of these would warn about every use of a current generic.
    my %unmarked = map { $_ => 1 } map { ($_->{name}, map { $_->{name} } @{ $_->{routines} }) }
      grep { !$_->{group}{deprecated} && $_->{group}{generic} } generics(@families);
    my $text = '';
    for my $family (@families) {
        $text .= "\n/* $family->{name}(3): $family->{summary}. */\n";
        for my $group (groups($family)) {
            my $name = $prefix . spell($group->{pattern}, 'NAME');
            $text .= "\n/* " . signature($group->{result}, $name, parameters($group)) . " */\n";
            $text .= prototype_of($_, $prefix, !$prefix && !$unmarked{ $_->{name} })
              for @{ $group->{routines} };
        }
    }

    # The pragma exports the wrappers of a profiler that is built with -fvisibility=hidden.
    return <<"END";
#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif
$text
#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
END
}

# The association list of a generic's routines with, or without, a context.
sub associations {
    my ($generic, $context) = @_;
    return join ', ', map { "\\\n        $_->{type}{c}: $_->{name}" }
      grep { $_->{context} == $context } @{ $generic->{choices} };
}

# The arguments of a call, with `volatile` taken off the leading ones that point to TYPE.
sub plain_arguments {
    my ($group) = @_;
    my @params = @{ $group->{params} };
    my $arity = @params;
    my $arrays = grep { $_->{type} =~ /TYPE \*/ } @params;
    return '(TSR_UNQUALIFY_FIRST(__VA_ARGS__))' if $group->{generic} eq 'volatile';
    my $if_count = sub { "TSR_IF(TSR_COUNT_IS($_[0], __VA_ARGS__), $_[1], $_[2])" };
    # With more arguments than parameters, the source is a compound literal in pieces.
    my $after_handle = $if_count->($arity + ($group->{context} // 0), "TSR_HANDLE_PLAIN_$arrays",
        'TSR_HANDLE_PLAIN_1');
    my $macro = $after_handle;
    $macro = "TSR_IF(TSR_SECOND_IS_PARENTHESISED(__VA_ARGS__), TSR_PLAIN_1, $macro)"
      if $group->{generic} eq 'literal';
    $macro = $if_count->($arity, "TSR_PLAIN_$arrays", $macro) if $group->{context};
    $macro = "TSR_PLAIN_$arrays" if !$group->{context} && $params[0]{type} =~ /TYPE/;
    return "($macro(__VA_ARGS__))";
}

sub c11_generic {
    my ($generic) = @_;
    my ($name, $group) = @$generic{qw(name group)};
    my $arity = @{ $group->{params} };
    my $call = '(__VA_ARGS__)';
    my $choice;
    if (!@{ $group->{types} }) {
        my $other = $generic->{routines}[-1];
        my $count = @{ $other->{params} };
        $choice = "TSR_IF(TSR_COUNT_IS($count, __VA_ARGS__), $other->{name}, $name)";
    } elsif ($group->{context}) {
        my $second = $group->{generic} eq 'literal'
          ? 'TSR_SECOND_OR_LITERAL(' . ($arity + 1) . ', __VA_ARGS__)'
          : 'TSR_SECOND(__VA_ARGS__)';
        $choice = "TSR_BY_CONTEXT(TSR_FIRST(__VA_ARGS__), $second, ("
          . associations($generic, 1) . '), (' . associations($generic, 0) . '))';
    } else {
        my $key = $group->{params}[0]{type} =~ /TYPE/ ? 'TSR_FIRST' : 'TSR_SECOND';
        $choice = "_Generic(*($key(__VA_ARGS__)), " . associations($generic, 0) . ')';
    }
    $call = plain_arguments($group) if @{ $group->{types} };
    return "#define $name(...) \\\n    $choice$call\n";
}

# An inline function `name` that calls `routine`. Its arrays may be volatile, or with `complex`
# be of a class template like std::complex, which spares every program the cost of <complex>.
sub overload {
    my ($name, $routine, $complex) = @_;
    my @generic = parameters($routine->{group}, $routine->{context});
    my (@params, @arguments, $deduced);
    for my $param (@{ $routine->{params} }) {
        my ($type, $argument) = (portable($param->{type}), "tsr_$param->{name}");
        my ($const) = shift(@generic)->{type} =~ /^((?:const )?)TYPE \*/;
        if (defined $const && $complex) {
            my $class = "TSR_Complex<$routine->{type}{part}>";
            $argument = "reinterpret_cast<$type>($argument)";
            $type = $deduced++ ? "${const}typename tsr_complex<$class >::tsr_type *"
              : "$const$class *";
        } elsif (defined $const) {
            ($argument, $type) = ("const_cast<$type>($argument)", "volatile $type");
            $type = "const $type" if $param->{role} eq 'watched' && !$const;
        }
        push @params, { type => $type, name => "tsr_$param->{name}" };
        push @arguments, $argument;
    }
    my $warns = $complex || $routine->{group}{use};
    return ($complex ? "template <template <class> class TSR_Complex>\n" : '')
      . ($warns ? deprecation($routine) : '') . 'inline '
      . signature($routine->{result}, $name, @params)
      . "\n{\n    return $routine->{name}(" . join(', ', @arguments) . ");\n}\n";
}

sub overloads {
    my @generics = generics(@_);
    my $is_complex = sub { $_[0]{type} && $_[0]{type}{part} };
    my @text = map { overload($_->{name}, $_, 1) } grep { $is_complex->($_) } routines(@_);
    for my $generic (@generics) {
        for my $routine (grep { $_->{name} ne $generic->{name} } @{ $generic->{choices} }) {
            push @text, overload($generic->{name}, $routine, 0);
            push @text, overload($generic->{name}, $routine, 1) if $is_complex->($routine);
        }
    }
    return join '', @text;
}

# The headers that hold the extensions' types.
sub includes {
    return join '', map { qq{#include <$_>\n} }
      uniq grep { m{^tessera/} } map { @{ $_->{headers} // [] } } @_;
}

# NAME.h is for the specification's routines, and ext_NAME.h the same for the extensions.
sub files {
    my ($file, @all) = @_;
    my ($ext, $part) = $file =~ /^(ext_)?(.*)/;
    my @families = $ext ? extensions(@all) : standard(@all);
    my $public = $ext ? 'shmemx.h' : 'shmem.h';
    my %make = (
        'routines.h'  => sub { includes(@families) . prototypes('', @families) },
        'profiling.h' => sub { prototypes('p', @families) },
        'generics.h'  => sub { join "\n", map { c11_generic($_) } generics(@families) },
        'overloads.h' => sub { overloads(@families) },
    );
    return ($file => "/* $NOTICE\n * Include <$public> or <p$public>, not this file. */\n\n"
          . $make{$part}->());
}

1;
