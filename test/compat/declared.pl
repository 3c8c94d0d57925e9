#!/usr/bin/env perl
# Usage: declared.pl INCLUDE-FOLDER HEADER
# Writes C that compiles only if HEADER, included alone, declares all that it does in that folder:
# macros, types, members, enumerators and functions, each with the same type.
use strict;
use warnings;

my ($folder, $header) = @ARGV;
@ARGV == 2 or die "Usage: declared.pl INCLUDE-FOLDER HEADER\n";

sub preprocess {
    my $text = qx(echo '#include <$header>' | cc -std=c11 -E @_ -I'$folder' -);
    $? == 0 or die "declared.pl: cannot preprocess $header\n";
    return $text;
}

# <shmem.h> keeps its tsr_ and TSR_ names to itself. The system's macros stand for its headers.
my $private = $header =~ m{^tessera/} ? qr/^TESSERA_\w+_H$/ : qr/^(TESSERA_\w+_H$|TSR_|tsr_)/;
print "#include <$header>\n";
print "#ifndef $_\n#error $_ is gone\n#endif\n"
  for grep { !/$private/ } preprocess('-dM') =~ /^#define (\w+)/gm;

my $text = join '', preprocess() =~ /^# \d+ "\Q$folder\E[^\n]*\n(.*?)(?=^# \d|\z)/gms;
$text =~ s/^#.*//gm;
$text =~ s/__attribute__(\((?:[^()]|(?1))*\))|__extension__|_Noreturn//g;

# Nothing may be declared again before it has been used, or this file would supply it.
my (@uses, @again);
sub same { push @uses, qq{_Static_assert(__builtin_types_compatible_p($_[0], $_[1]), "$_[2]");} }

while ($text =~ /\G\s*([^;{]*)(?:;|(\{(?:[^{}]|(?2))*\})(?: ?(\w*);)?)/gc) {
    my ($head, $body, $type) = ($1, $2, $3);
    if ($head =~ /^(typedef )?enum/) {
        push @uses, map { "(void)$_;" } $body =~ /[{,]\s*(\w+)/g;
        push @uses, "(void)sizeof($type);" if $type;
    } elsif ($body && $head =~ /^typedef struct ?(\w*)/) {
        same("struct $1", $type, $type) if $1;
        push @uses, "struct released_$type $body;";
        my $members = $body =~ s/\(\*(\w+)\)\(.*?\);/$1;/gsr =~ s/\[.*?\]//gr;
        same("__typeof__((($type *)0)->$_)", "__typeof__(((struct released_$type *)0)->$_)",
            "$type.$_") for $members =~ /(\w+)[,;]/g;
    } else {
        my ($name) = grep { defined } $head =~ /\(\*(\w+)\)\(|(\w+)\(|(\w+)$/
          or die "declared.pl: cannot read: $head\n";
        next if $name =~ $private;
        push @uses, $head =~ /^typedef/ ? "(void)sizeof($name *);" : "(void)&$name;";
        push @again, $head =~ s/^static inline//r =~ s/\b$name\(/($name)(/r . ';';
    }
}
$text =~ /\G\s*\z/ or die "declared.pl: cannot read all of $header\n";
print map { "$_\n" } 'void uses(void) {', @uses, '}', @again;
