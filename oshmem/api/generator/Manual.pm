# Section 3 of the manual: a page for each family, from its description and its text in ../manual,
# and "links", which says for every other name the page that it leads to.
package Manual;
use strict;
use warnings;
use File::Basename qw(dirname);
use List::Util qw(uniq);
use Model;
use Roff;

# Returns the text under each "== NAME" line, with every "@NAME" line replaced by that text.
sub texts {
    my %texts;
    my $folder = dirname(__FILE__) . '/../manual';
    opendir my $listing, $folder or die "$folder: $!\n";
    for my $path (map { "$folder/$_" } grep { /\.txt$/ } readdir $listing) {
        open my $in, '<', $path or die "$path: $!\n";
        (undef, my %more) = split /^== (\w+)\n/m, do { local $/; <$in> };
        %texts = (%texts, %more);
    }
    s/\s+\z/\n/ for values %texts;
    s{^@(\w+)\n}{$texts{$1} // die "manual: no text is named $1\n"}gme for values %texts;
    return %texts;
}

# A group's name as the page shows it.
sub shown {
    my ($group, $context) = @_;
    my ($first, $second) = @{ $group->{types} };
    my $word = !$second ? $first && $first->{name} : $first->{width} ? 'SIZE' : 'TYPENAME';
    return spell($group->{pattern}, $word, $context);
}

sub names {
    my ($group) = @_;
    return $group->{generic} ? spell($group->{pattern}) : shown($group);
}

sub declarations {
    my ($group) = @_;
    my @types = @{ $group->{types} };
    my $c_type = @types == 1 || @types && $types[0]{width} ? $types[0]{c} : 'TYPE';
    my @lines;
    for my $context (0, $group->{context} ? 1 : ()) {
        my @names = uniq $group->{overloads} // (), $group->{generic} ? names($group) : (),
          shown($group, $context);
        push @lines, signature($group->{result}, $_, parameters($group, $context)) for @names;
    }
    return map { s/\bTYPE\b/$c_type/gr } @lines;
}

sub synopsis {
    my ($family) = @_;
    my $header = $family->{headers} ? 'shmemx.h' : 'shmem.h';
    my @current = grep { !$_->{deprecated} } groups($family);
    my %current = map { $_->{pattern} . $_->{result} => 1 } grep { $_->{generic} } @current;
    my @old =
      grep { $_->{deprecated} && !$current{ $_->{pattern} . $_->{result} } } groups($family);
    my $list = sub { join '', map { ".PP\n" . Roff::prototypes(declarations($_)) } @_ };
    return ".SH SYNOPSIS\n.B #include <$header>\n" . $list->(@current)
      . (@old ? ".SS Deprecated\n" . $list->(@old) : '');
}

# Returns "- NAMES: TEXT" items, one for each different text that `describe` gives the groups.
sub grouped {
    my ($describe, @groups) = @_;
    my (@texts, %names);
    for my $group (@groups) {
        my $text = $describe->($group) or next;
        push @texts, $text;
        push @{ $names{$text} }, shown($group);
    }
    return join '', map { '- ' . join(', ', uniq @{ $names{$_} }) . ": $_\n" } uniq @texts;
}

sub types {
    my @types = @{ $_[0]{types} };
    return if @types < 2;
    my $list = join ', ', map { $_->{width} ? $_->{name} : $_->{c} } @types;
    return $types[0]{width} ? "SIZE is one of $list." : "TYPE is one of $list.";
}

sub history {
    my ($group) = @_;
    my $use = join ' and ', map { '`' . spell($_, 'TYPENAME') . '`' }
      split /,/, $group->{use} // '';
    my $only = $group->{deprecated} && !$use && !$group->{removed}
      && ' for ' . join ' and ', map { $_->{c} } @{ $group->{types} };
    my @extra = map { $_->{c} } @{ $group->{types} };
    splice @extra, 0, scalar @{ $group->{standard} };
    return "OpenSHMEM $group->{since}."
      . ($group->{deprecated} ? " Deprecated in $group->{deprecated}" . ($only || '') : '')
      . ($group->{removed} ? " and removed in $group->{removed}" : '')
      . ($use ? ": use $use" : '') . ($group->{deprecated} ? '.' : '')
      . (@extra ? ' The specification lacks these types: ' . join(', ', @extra) . '.' : '');
}

# Every parameter is explained, by the page or else by the shared list.
sub arguments {
    my ($family, $own, $shared, @names) = @_;
    my %texts = map { /^- (\w+): (.*)/s } map { split /^(?=- )/m } $shared, $own // '';
    return join '', map {
        my $text = $texts{$_} // die "manual: $family->{name} does not explain '$_'\n";
        "- $_: " . $text =~ s/\s+\z/\n/r;
    } @names;
}

sub family_page {
    my ($family, $texts) = @_;
    my @groups = groups($family);
    my @params = uniq grep { $_ } map { $_->{name} } map { parameters($_, $_->{context}) } @groups;
    my %parts = Roff::sections($texts->{ $family->{name} } // die "manual: no $family->{name}\n");
    $parts{ARGUMENTS} = arguments($family, $parts{ARGUMENTS}, $texts->{arguments}, @params);
    $parts{TYPES} = grouped(\&types, @groups);
    $parts{TYPES} .= "\n$texts->{types}" if $parts{TYPES};
    $parts{HISTORY} = $family->{headers} ? $texts->{extension} : grouped(\&history, @groups);
    $parts{'SEE ALSO'} =
      join ', ', grep { $_ } ($parts{'SEE ALSO'} // '') =~ s/\s+\z//r, 'shmem(3)';
    my $names = join ', ', uniq $family->{name}, map { names($_) } @groups;
    return Roff::head($family->{name}, $names, $family->{summary}) . synopsis($family)
      . join '', map { Roff::section($_, $parts{$_}, @params) } grep { $parts{$_} }
      'DESCRIPTION', 'ARGUMENTS', 'TYPES', 'RETURN VALUE', 'ERRORS', 'NOTES', 'EXAMPLE', 'HISTORY',
      'SEE ALSO';
}

# A page that has no routines of its own. Its first line is its summary.
sub overview {
    my ($name, $text, @families) = @_;
    my $index = join '', map { "- $_->{name}(3): \u$_->{summary}.\n" } @families;
    my ($summary, $rest) = split /\n/, $text =~ s/^%INDEX\n/$index/mr, 2;
    my @parts = Roff::sections($rest);
    my $page = Roff::head($name, $name, $summary);
    $page .= Roff::section(splice @parts, 0, 2) while @parts;
    return $page;
}

sub files {
    my ($file, @families) = @_;
    my %texts = texts();
    my %files = map { ("$_.3" => overview($_, $texts{$_}, @families)) } qw(shmem pshmem);
    $files{"$_->{name}.3"} = family_page($_, \%texts) for @families;
    for my $family (@families) {
        $files{$file} .= "$_.3 $family->{name}.3\n"
          for grep { !$files{"$_.3"} } uniq map { $_->{name} } routines($family), generics($family);
    }
    return %files;
}

1;
