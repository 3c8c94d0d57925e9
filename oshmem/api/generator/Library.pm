# The library's side: AREA.c, the definitions of one description file, and the version script.
package Library;
use strict;
use warnings;
use Model;

# What the words in capitals of a body stand for in one routine.
sub placeholders {
    my ($routine) = @_;
    my ($group, $type, $roles) = @$routine{qw(group type roles)};
    my @set = grep { defined } @$roles{qw(set_start set_stride set_size set_sync)};
    my %words = (
        (map { $_ => $group->{$_} } grep { /^[A-Z]+$/ } keys %$group),
        ROUTINE   => qq{"$routine->{name}"},
        CTX       => $roles->{context} // 'SHMEM_CTX_DEFAULT',
        NBI       => $group->{nonblocking} ? 'true' : 'false',
        EXCLUSIVE => $group->{exclusive}   ? 'true' : 'false',
        MEMBERS   => @set ? 'TSR_ACTIVE_SET(' . join(', ', @set) . ')'
                          : 'TSR_TEAM(' . ($roles->{team} // 'SHMEM_TEAM_WORLD') . ')',
    );
    return %words unless $type;
    my $width  = $type->{width} // "sizeof($type->{c})";
    my $signed = "TSR_IS_SIGNED($type->{c})";
    return (%words, TYPE => $type->{c}, WIDTH => $width, SIGNED => $signed,
        KIND => $type->{kind} // "tsr_integer_type($width, $signed)");
}

sub definition {
    my ($routine) = @_;
    my ($name, $result, $params) = @$routine{qw(name result params)};
    my %words = placeholders($routine);
    my $body = ($routine->{group}{body} // '') =~ s{\b([A-Z]+)\b}{$words{$1} // $1}ger;
    my %used = map { $_ => 1 } $body =~ /\w+/g;
    my @lines = map { "(void)$_" } grep { $_ && !$used{$_} } map { $_->{name} } @$params;
    push @lines, $result eq 'void' ? $body : "return $body" if $body;
    return signature($result, "p$name", @$params) . "\n{\n" . join('', map { "    $_;\n" } @lines)
      . "}\nextern __typeof__(p$name) $name __attribute__((weak, alias(\"p$name\")));\n";
}

# The names carry no version, so that a preloaded profiler needs none either.
# Fortran's end in an underscore. Those of $libc come before the C library's: see opal/process.
sub version_script {
    my $names = join '', map { "    $_->{name};\n    p$_->{name};\n" } routines(@_);
    my $libc = join '', map { "    $_;\n" } qw(_Fork fork madvise mlockall sigaction siginterrupt __sysv_signal);
    return "/* $NOTICE */\n{\nglobal:\n$names    *_;\n    tsr_*;\n${libc}local:\n    *;\n};\n";
}

sub files {
    my ($file, @families) = @_;
    return ($file => version_script(@families)) if $file =~ /\.map$/;
    my @own = grep { "$_->{area}.c" eq $file } @families;
    my @headers = $own[0]{headers} ? ('pshmemx.h', @{ $own[0]{headers} }) : ();
    my $includes = join '', map { qq{#include "$_"\n} } 'oshmem/api/typed.h', @headers;
    return ($file => join "\n", "/* $NOTICE */\n$includes", map { definition($_) } routines(@own));
}

1;
