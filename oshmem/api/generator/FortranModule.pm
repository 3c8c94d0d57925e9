# shmem.f90, the module `shmem`: a bind(C) interface for each routine of the specification. It holds
# no code, so handles are integers, which compare without operators of their own.
package FortranModule;
use strict;
use warnings;
use Constants;
use Model;

# An unsigned type is the signed one of its size.
my %TYPES = (
    (map { $_ => 'integer(c_' . tr/ /_/r . ')' } 'short', 'int', 'long', 'long long', 'size_t',
        'signed char', map { "int${_}_t" } 8, 16, 32, 64),
    (map { $_ => 'real(c_' . tr/ /_/r . ')' } 'float', 'double', 'long double'),
    (map { $_ => "integer($_)" } qw(shmem_ctx_t shmem_team_t)),
    (map { $_ => "type($_)" } qw(shmem_team_config_t shmem_ctx_session_config_t)),
    char => 'character(kind=c_char)', ptrdiff_t => 'integer(c_ptrdiff_t)', 'void *' => 'type(c_ptr)',
);

# Fortran ignores case, so SHMEM_SIGNAL_SET takes the name of shmem_signal_set.
my %IS_CONSTANT = map { $_->[0] => 1 } constants();

# A statement, on as many lines as it takes.
sub continued { "      $_[0]\n" =~ s/\G(?=.{90})(.{1,88}) /$1 &\n          /gr }

sub type_of {
    my $c = $_[0] =~ s/^unsigned char/signed char/r =~ s/^unsigned |^u(?=int)//r;
    return $TYPES{$c} // die "FortranModule.pm: no Fortran type for '$_[0]'\n";
}

sub declaration {
    my ($routine, $param) = @_;
    my ($name, $role) = @$param{qw(name role)};
    my ($const, $type) = $param->{type} =~ /^(const )?(.*) \*$/;
    return continued(type_of($param->{type}) . ", value :: $name")
      if !$type || $role eq 'allocation';

    # Data that comes with a count may have any type and rank, or be a scalar.
    my $is_data = $role =~ /_(dest|source)$|^(watched|set_work)$/;
    return "!GCC\$ ATTRIBUTES NO_ARG_CHECK :: $name\n" . continued("type(*) :: $name(*)")
      if $type eq 'void' || $is_data && $routine->{roles}{count};

    # Leaving out an optional argument passes NULL.
    my $optional = $role eq 'mask' || $role eq 'option';
    my $is_array = $role =~ /^(mask|indices|compare|pe_list|set_sync)$/
      || $role eq 'result' && $type eq 'char';
    return continued(type_of($type) . ($const ? ', intent(in)' : '')
          . ($optional ? ', optional' : '') . " :: $name" . ($is_array ? '(*)' : ''));
}

sub interface {
    my ($routine) = @_;
    my ($name, $result) = @$routine{qw(name result)};
    my @params = grep { $_->{type} ne '...' } @{ $routine->{params} };
    my $unit = $result eq 'void' ? 'subroutine' : 'function';
    my $binding = $IS_CONSTANT{ uc $name } ? qq{bind(C, name="$name")} : 'bind(C)';
    $name .= '_routine' if $IS_CONSTANT{ uc $name };
    return continued("$unit $name(" . join(', ', map { $_->{name} } @params) . ") $binding")
      . continued('import') . join('', map { declaration($routine, $_) } @params)
      . ($result eq 'void' ? '' : continued(type_of($result) . " :: $name"))
      . continued("end $unit") . "\n";
}

# Fortran chooses by rank too, so only the routines on one element have generic names.
sub generic {
    my ($generic) = @_;
    my @choices = grep { $_->{type} && $_->{type}{name} =~ /^(int|long|float|double)$/ }
      @{ $generic->{routines} };
    return if !@choices || $generic->{group}{deprecated} || $choices[0]{roles}{count};
    return continued("interface $generic->{name}")
      . continued('procedure ' . join ', ', map { $_->{name} } @choices)
      . continued('end interface');
}

sub constant {
    my ($name, $class, $value) = @{ $_[0] };
    my $type = $class eq 'string' ? 'character(len=*)' : type_of($class);
    return continued("$type, parameter :: $name = $value");
}

sub files {
    my ($file, @all) = @_;
    my @families = standard(@all);
    my %generics = map { $_->{name} => scalar generic($_) } generics(@families);
    my @routines = grep { $_->{name} !~ /^_/ && !$generics{ $_->{name} } } routines(@families);
    my $constants  = join '', map { constant($_) } constants();
    my $interfaces = join '', map { interface($_) } @routines;
    my $generics   = join '', grep { $_ } @generics{ sort keys %generics };
    return ($file => <<"END");
! $NOTICE
      module shmem
      use, intrinsic :: iso_c_binding
      implicit none

      integer, parameter :: shmem_ctx_t = c_intptr_t
      integer, parameter :: shmem_team_t = c_intptr_t
      type, bind(C) :: shmem_team_config_t
          integer(c_int) :: num_contexts
      end type
      type, bind(C) :: shmem_ctx_session_config_t
          integer(c_size_t) :: total_ops
      end type
$constants
      interface
$interfaces      end interface

$generics      end module
END
}

1;
