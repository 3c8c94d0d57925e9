# Parses the API description (see ../README.md) into the model that every output is made from.
#
#   family   name, summary, area (its file), groups, and in an extension its headers
#   group    one "name" line: pattern, kind, result, params, body, types, standard (those of its
#            types that the specification has), routines, and its attributes
#   routine  one symbol: name, group, type (or none), context (0 or 1), result, params, and roles,
#            which gives the name of the first parameter of each role
#   param    type, name, role
#   type     name, c, and its attributes
package Model;
use strict;
use warnings;
use Exporter qw(import);
use File::Basename qw(basename);
use Kinds;
use List::Util qw(uniq);

our @EXPORT = qw($NOTICE declare fields groups routines generics parameters signature spell
  standard extensions);
our $NOTICE = 'Generated from oshmem/api/description by generate.pl. Do not edit.';

my %ATTRIBUTES = map { $_ => 1 }
  qw(types extra context generic overloads since deprecated removed use noreturn),
  qw(nonblocking exclusive),
  qw(kind part typedef width);

# Returns [place, keyword, rest] for each statement. Deep indentation continues a statement.
sub statements {
    my ($path) = @_;
    open my $in, '<', $path or die "$path: $!\n";
    my @statements;
    while (my $line = <$in>) {
        next if $line =~ /^\s*(#|$)/;
        my @words = split ' ', $line;
        if ($line =~ /^ {9}/ && @statements) {
            $statements[-1][2] .= " @words";
        } else {
            push @statements, ["$path:$.", shift @words, "@words"];
        }
    }
    return @statements;
}

sub attributes {
    my %attributes = map { /^(\w+)=(.*)/ ? ($1, $2) : ($_, 1) } split ' ', $_[0] // '';
    $ATTRIBUTES{$_} || /^[A-Z]+$/ or die "unknown attribute '$_'\n" for keys %attributes;
    return %attributes;
}

sub parse_form {
    my ($result, $list) = $_[0] =~ /^(.*?) ?\((.*)\)$/ or die "expected RESULT (PARAMETERS)\n";
    my @params = map { /^(.*?) ?(\w*)(?: @(\S*))?$/ && { type => $1, name => $2, role => $3 } }
      grep { $_ ne 'void' } split /, /, $list;
    return { result => $result, params => \@params };
}

# A group's routines: one for each type, and as many again with a context.
sub expand {
    my ($group) = @_;
    my @routines;
    for my $context (0, $group->{context} ? 1 : ()) {
        my %roles = map { $_->{role} ? ($_->{role} => $_->{name}) : () }
          reverse parameters($group, $context);
        for my $type (@{ $group->{types} } ? @{ $group->{types} } : undef) {
            my $typed = sub { $type ? $_[0] =~ s/\bTYPE\b/$type->{c}/r : $_[0] };
            push @routines, {
                name    => spell($group->{pattern}, $type && $type->{name}, $context),
                group   => $group,
                type    => $type,
                context => $context,
                roles   => \%roles,
                result  => $typed->($group->{result}),
                params  => [map { +{ %$_, type => $typed->($_->{type}) } }
                      parameters($group, $context)],
            };
        }
    }
    return \@routines;
}

# Returns the families of the files, in order. A type or a set is defined before it is used.
sub load {
    my (@families, %sets, %taken, $area, $headers, $form, $place);
    my $types = sub { [map { @{ $sets{$_} // die "unknown type or set '$_'\n" } } @_] };
    my $in_form = sub { $form // die "no form comes before this line\n" };
    my %parse = (
        type => sub {
            my ($name, $c, $rest) = /^(\w+) ([\w ]+?)( \w+=.*)?$/ or die "expected NAME C-TYPE\n";
            $sets{$name} = [{ name => $name, c => $c, attributes($rest) }];
        },
        set => sub { my ($name, @members) = split; $sets{$name} = $types->(@members) },
        extension => sub { $headers = [split] },
        family => sub {
            /^(\w+): (.+)/ or die "expected NAME: SUMMARY\n";
            push @families,
              { name => $1, summary => $2, area => $area, headers => $headers, groups => [] };
            undef $form;
        },
        form => sub {
            @families or die "no family comes before this line\n";
            $form = { %{ parse_form($_) }, place => $place };
        },
        kind => sub {
            my ($kind, $rest) = split ' ', $_, 2;
            $form = { %{ $in_form->() }, kind => $kind, attributes($rest) };
        },
        body => sub { $in_form->()->{body} = $_ },
        with => sub { $form = { %{ $in_form->() }, attributes($_) } },
        name => sub {
            my ($pattern, $rest) = split ' ', $_, 2;
            my $group = { %{ $in_form->() }, pattern => $pattern, attributes($rest) };
            $group->{since} || $headers or die "$pattern needs since=VERSION\n";
            if (!eval { Kinds::verify($group); 1 }) {
                $place = $group->{place};    # where the roles are
                die "$pattern: $@";
            }
            $group->{standard} = $types->(split /,/, $group->{types} // '');
            $group->{types} =
              [uniq @{ $group->{standard} }, @{ $types->(split /,/, $group->{extra} // '') }];
            $group->{routines} = expand($group);
            $taken{ $_->{name} }++ and die "$_->{name} is defined twice\n"
              for @{ $group->{routines} };
            push @{ $families[-1]{groups} }, $group;
        },
    );
    for my $path (@_) {
        ($area, $headers) = basename($path, '.api');
        for my $statement (statements($path)) {
            ($place, my $keyword, local $_) = @$statement;
            eval { ($parse{$keyword} // die "unknown keyword '$keyword'\n")->(); 1 }
              or die "$place: $@";
        }
    }
    return @families;
}

sub standard   { grep { !$_->{headers} } @_ }
sub extensions { grep { $_->{headers} } @_ }

sub groups   { map { @{ $_->{groups} } } @_ }
sub routines { map { @{ $_->{routines} } } groups(@_) }

# A pattern's name for one type, or with no type its generic name.
sub spell {
    my ($name, $type, $context) = @_;
    defined $type ? $name =~ s/\*/$type/ : $name =~ s/\*_//;
    return $context ? $name =~ s/_/_ctx_/r : $name;
}

sub parameters {
    my ($group, $context) = @_;
    return (($context ? { type => 'shmem_ctx_t', name => 'ctx', role => 'context' } : ()),
        @{ $group->{params} });
}

# "long *" and "dest" give "long *dest".
sub declare { $_[0] =~ /\*$/ || $_[1] eq '' ? "$_[0]$_[1]" : "$_[0] $_[1]" }

# Initialisers from pairs of a member and a value, less those that have no value.
sub fields {
    my @fields;
    while (my ($member, $value) = splice @_, 0, 2) {
        push @fields, ".$member = $value" if defined $value;
    }
    return join ', ', @fields;
}

sub signature {
    my ($result, $name, @params) = @_;
    my $list = join ', ', map { declare($_->{type}, $_->{name}) } @params;
    return declare($result, $name) . '(' . ($list || 'void') . ')';
}

# The names that stand for several routines. Each has: name, group (its first), routines, and
# choices, the routines that a compiler can tell apart. Of two names for one type, that of the
# specification wins, so a profiler need wrap no other; after that, int32_t gives way to int.
sub generics {
    my (@generics, %named);
    for my $group (grep { $_->{generic} || $_->{overloads} } groups(@_)) {
        my $name = $group->{overloads} // spell($group->{pattern});
        push @generics, $named{$name} = { name => $name, group => $group } unless $named{$name};
        push @{ $named{$name}{routines} }, @{ $group->{routines} };
    }
    for my $generic (@generics) {
        my @routines = @{ $generic->{routines} };
        my @types = map { $_->{type} // () } @routines;
        my @standard = map { @{ $_->{standard} } } uniq map { $_->{group} } @routines;
        my %serves;
        for my $list (\@standard, \@types) {
            $serves{ $_->{name} }    //= $_ for grep { !$_->{typedef} } @$list;
            $serves{ $_->{typedef} } //= $_ for grep { $_->{typedef} } @$list;
        }
        my %chosen = map { $_->{name} => 1 } values %serves;
        $generic->{choices} = [grep { !$_->{type} || $chosen{ $_->{type}{name} } } @routines];
    }
    return @generics;
}

1;
