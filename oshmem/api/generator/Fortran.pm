# The Fortran interface of OpenSHMEM 1.4: entries.c, its entry points, and shmem.fh. This file says
# which C routine each Fortran name stands for. The routine's roles then say how each argument is
# passed, and its kind what the result is.
package Fortran;
use strict;
use warnings;
use Constants;
use Model;

# Fortran's words for types, and C's.
my %DEFAULT = (integer => 'int', logical => 'int', real => 'float', double => 'double');
my %INTEGER = (int4 => 'int', int8 => 'long');
my %REAL    = (real4 => 'float', real8 => 'double');
my %COMPLEX = (comp4 => 'complexf', comp8 => 'complexd');
my %WORDS   = (4 => 32, 8 => 64, 32 => 32, 64 => 64);
my %SIZES   = (%WORDS, 128 => 128);

# Pairs of a Fortran name and a C name: the two patterns, with each type for their stars.
sub each_type {
    my ($fortran, $c, %types) = @_;
    return map { (spell($fortran, $_), spell($c, $types{$_})) } keys %types;
}

sub same { map { ($_, $_) } @_ }

sub transfers {
    my ($verb, $suffix, $takes_bytes) = @_;
    return each_type("shmem_*_$verb$suffix", "shmem_*_$verb$suffix", %DEFAULT,
        $takes_bytes ? (character => 'char') : ()),
      each_type("shmem_$verb*$suffix", "shmem_$verb*$suffix", %SIZES,
        $takes_bytes ? (mem => 'mem') : ()),
      "shmem_complex_$verb$suffix" => "shmem_${verb}64$suffix";
}

sub reductions {
    my ($operators, %types) = @_;
    return map { each_type("shmem_*_${_}_to_all", "shmem_*_${_}_to_all", %types) } @$operators;
}

my %C_NAMES = (
    same(qw(shmem_init start_pes shmem_finalize shmem_global_exit shmem_my_pe shmem_n_pes),
        qw(shmem_pe_accessible shmem_addr_accessible shmem_ptr shmem_info_get_version),
        qw(shmem_barrier shmem_barrier_all shmem_fence shmem_quiet),
        qw(shmem_alltoall32 shmem_alltoall64 shmem_alltoalls32 shmem_alltoalls64),
        qw(shmem_udcflush shmem_udcflush_line shmem_set_cache_inv shmem_set_cache_line_inv),
        qw(shmem_clear_cache_inv shmem_clear_cache_line_inv)),
    my_pe => 'shmem_my_pe', num_pes => 'shmem_n_pes',

    (map { (transfers($_, '', 1), transfers($_, '_nbi', 1), transfers("i$_", '', 0)) } qw(put get)),
    shmem_put => 'shmem_put64', shmem_get => 'shmem_get64',

    (map { each_type("shmem_*_$_", "shmem_*_$_", %INTEGER, %REAL) } qw(fetch set swap)),
    (map { each_type("shmem_*_$_", "shmem_*_$_", %INTEGER) }
        qw(add fadd inc finc cswap wait wait_until)),
    (map { ("shmem_$_" => "shmem_int_$_") } qw(swap wait wait_until)),
    (map { ("shmem_${_}_lock" => "shmemx_${_}_lock32") } qw(set test clear)),

    (map { each_type("shmem_$_*", "shmem_$_*", %WORDS) } qw(broadcast collect fcollect)),
    reductions([qw(and or xor max min sum prod)], int2 => 'short', %INTEGER),
    reductions([qw(max min sum prod)], %REAL),
    reductions([qw(sum prod)], %COMPLEX),
    (map { ("shmem_real16_${_}_to_all" => "shmemx_real128_${_}_to_all") } qw(max min sum prod)),
);

my %RESULTS = (int => 'integer(4)', long => 'integer(8)', float => 'real(4)', double => 'real(8)',
    'void *' => 'integer(8)');
my %BOUND_RESULTS = (int => 'integer(c_int)', long => 'integer(c_long)', float => 'real(c_float)',
    double => 'real(c_double)', 'void *' => 'integer(c_intptr_t)');

# The entry point's parameter, and C's argument. A scalar is a default INTEGER, unless it is data.
sub by_reference {
    my ($type, $name, $role) = @{ $_[0] }{qw(type name role)};
    return (declare($type, $name), $name) if $type =~ /\*$/;
    return ("const $type *$name", "*$name") if $role eq 'value' || $role eq 'compare';
    return ("const int *$name", $type eq 'int' ? "*$name" : "($type)*$name");
}

sub entry {
    my ($name, $routine, $prefix) = @_;
    my @pairs = map { [by_reference($_)] } @{ $routine->{params} };
    my $list = join(', ', map { $_->[0] } @pairs) || 'void';
    return ($prefix ? 'TSR_FORTRAN_TWIN ' : 'TSR_FORTRAN ')
      . declare($routine->{result}, "$prefix${name}_") . "($list)\n{\n"
      . qq{    TSR_BINDING("$name", "$routine->{name}");\n    }
      . ($routine->{result} eq 'void' ? '' : 'return ')
      . "$prefix$routine->{name}(" . join(', ', map { $_->[1] } @pairs) . ");\n}\n";
}

# No continuation is valid in free form and in fixed form of every width, so there is none.
sub lines { join '', map { length > 66 ? die "Fortran.pm: too long: $_\n" : "      $_\n" } @_ }

sub header_constants {
    my $text = '';
    for (grep { $_->[1] eq 'int' || $_->[1] eq 'string' } constants()) {
        my ($name, $class, $value) = @$_;
        next if $name =~ /SIGNAL/;
        $value *= 2 if $name =~ /SYNC_SIZE/;    # an INTEGER is half of a long
        $text .= lines(($class eq 'int' ? 'integer' : 'character(len=*)')
              . ", parameter :: $name = $value");
    }
    return $text;
}

sub is_logical { $_[0]{group}{kind} eq 'query' && $_[0]{roles}{pe} }

sub result_type { is_logical($_[0]) ? 'logical(4)' : $RESULTS{ $_[0]{result} } }

# A default LOGICAL cannot be bind(C), so the header reaches such a function by a second name.
sub second_entry {
    my ($name, $routine) = @_;
    my @params = @{ $routine->{params} };
    return "TSR_FORTRAN_TWIN int tsr_${name}_(" . join(', ', map { (by_reference($_))[0] } @params)
      . ")\n{\n    return ${name}_(" . join(', ', map { $_->{name} } @params) . ");\n}\n";
}

# Some programs declare the functions, and some rely on the header. Only a generic name allows both.
# With any kinds but those of iso_c_binding, -Wall would report each argument.
sub function_interface {
    my ($name, $routine, $specific) = @_;
    my @names = ('a' .. 'z')[0 .. $#{ $routine->{params} }];
    my ($result, $binding) = ($BOUND_RESULTS{ $routine->{result} }, qq{ bind(C, name="${name}_")});
    ($result, $binding, $specific) = (result_type($routine), '', "tsr_$name") if is_logical($routine);
    return lines("interface $name", "function $specific(" . join(',', @names) . ")$binding",
        'use, intrinsic :: iso_c_binding')
      . join('', map { "!GCC\$ ATTRIBUTES NO_ARG_CHECK :: $_\n" . lines("integer(c_int) $_(*)") } @names)
      . lines("$result $specific", 'end function', 'end interface');
}

sub files {
    my ($file, @families) = @_;
    my %routines = map { $_->{name} => $_ } routines(@families);
    my %of = map { $_ => $routines{ $C_NAMES{$_} } // die "Fortran.pm: no $C_NAMES{$_} for $_\n" }
      keys %C_NAMES;
    my @names = sort keys %of;
    return ($file => join "\n", qq{/* $NOTICE */\n#include "oshmem/fortran/entry.h"\n},
        (map { (entry($_, $of{$_}, ''), entry($_, $of{$_}, 'p')) } @names),
        map { second_entry($_, $of{$_}) } grep { is_logical($of{$_}) } @names)
      if $file eq 'entries.c';

    # my_pe and num_pes stay free: programs have variables of those names.
    my @functions = grep { /^shmem_/ && $of{$_}{result} ne 'void' } @names;
    my $constants = "! $NOTICE\n! Valid in fixed and in free form.\n" . header_constants();
    return ($file => $constants) if $file eq 'constants.fh';
    return ($file => $constants . lines(map { result_type($of{$_}) . " $_" } @functions))
      if $file eq 'types.fh';
    return ($file => $constants
          . join '', map { function_interface($functions[$_], $of{ $functions[$_] }, "tsr_f$_") }
          0 .. $#functions);
}

1;
