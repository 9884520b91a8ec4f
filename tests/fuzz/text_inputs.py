"""Where the targets that read text start from. Each target's source says what its input means."""

from inputs import Inputs

FIELDS = """value name tag list flags some s8 u16 u32 pointer full words wide common_pid common_type
    common_flags common_preempt_count comm COMM cpu CPU known_function 0x1000 -1 255 256 65536
    2147483648 9223372036854775807 -9223372036854775808 18446744073709551615""".split()
OPERATORS = "== != <= >= && || !( ~ .ustring .function CPUS{ 0-3 :1/2 all \"*\" '[a-c]' [!".split()
TYPES = [*"u8 s8 u16 s16 u32 s32 u64 s64 char int long bool pid_t gfp_t [] [256]".split(),
         "unsigned "]

FILTER = Inputs(
    words=FIELDS + OPERATORS + ["%1 ", "%2 "],
    seeds=[
        "value > 0 && (common_pid == 1 || !(value & 0x10))",
        'name ~ "a*[b-d]?" || tag != \'abc\' && flags <= 077',
        'pointer == "abc" || pointer.ustring ~ "*c" || full ~ "*a*" || wide ~ "[!a]\\*"',
        "value.function == known_function || s8 < -1 || u16 >= 4097",
        'CPU & CPUS{0,2-3} && COMM != "tester" || u32 == CPUS{1} || u16 & CPUS{0-3:1/2}',
        "!(" * 64 + "value == 1" + ")" * 64,
        "name ~ '" + "*a" * 127 + "b'",
        "||".join(["u16<1&&s8>1"] * 315),
    ])

TRIGGER = Inputs(
    words=FIELDS + OPERATORS + TYPES + """
        traceon traceoff snapshot stacktrace enable_event: disable_event: enable_hist: disable_hist:
        sample:first other:widths hist: :keys= :vals= :sort= :size= :name= :clock= :nohitcount
        :pause :cont :clear hitcount common_cpu common_timestamp common_stacktrace .hex .sym
        .sym-offset .execname .syscall .log2 .buckets= .usecs .percent .graph .stacktrace
        .descending .ascending :onmatch( :onmax( :onchange( ).trace( ).save( ).snapshot() $a $b :a=
        :b= sample.first other.everything synthetic.s counter global :unlimited""".split()
    + [" if ", "\n!", "\n>", "\n%3 ", "\n@first\n", "\n@second\n", "\n@everything\n", "\n@widths\n",
       "\n@s\n", "\n*\n"],
    seeds=[
        "traceoff:2 if value > 0\nsnapshot:1\n!snapshot\n@second\ntraceon\nstacktrace",
        "enable_event:other:widths:3\n@second\ndisable_event:other:widths\n@print\nstacktrace",
        "hist:keys=value:pause\n@second\nenable_hist:sample:first:1\ndisable_hist:other:widths",
        "hist:keys=common_pid.execname,value.buckets=10:vals=value.hex:sort=hitcount.descending",
        "hist:keys=value.log2:vals=hitcount.percent,value.graph:nohitcount:size=128 if value != 1",
        "@everything\nhist:keys=name,tag,common_stacktrace:sort=name\n>\nhist:keys=flags.sym",
        "@widths\nhist:keys=wide,full,s8.syscall:vals=u16\nhist:keys=pointer,value.sym-offset",
        "hist:name=n:keys=value\n@second\nhist:name=n:keys=value\nhist:name=n:keys=value:clear\n"
        "!hist:name=n:keys=value",
        "hist:keys=16-8/2*3:vals=$a.hex,$b:a=8/value,b=-(value+2)",
        "hist:keys=common_cpu:a=value:onmax($a).save(common_pid):onchange($a).snapshot()",
        "hist:keys=value:a=value\n@second\nhist:keys=value:b=sample.first.$a\n@first\n>",
        "+s u64 d; char n[]; char t[8]; int v\n"
        "@everything\nhist:keys=common_pid:a=common_timestamp.usecs,c=name\n@second\n"
        "hist:keys=common_pid:b=common_timestamp.usecs-$a:"
        "onmatch(other.everything).s($b,$c,tag,value)\n@s\nhist:keys=n,t:vals=d",
        "+s long k[]\nhist:keys=value:a=common_stacktrace:onmatch(sample.first).trace(s,$a)\n"
        "@s\nhist:keys=k.stacktrace",
        "+s int value\n@s\nhist:keys=value:onmatch(synthetic.s).s(value)\n"
        "@first\nhist:keys=value:clock=counter:onmatch(sample.first).s(value)",
        "hist:keys=value:size=128:a=value\nhist:keys=value,common_stacktrace:size=128\n*",
        "hist:keys=common_pid:a=value\n@second\nhist:keys=common_pid:vals=$b:b=$a+1\n@widths\n"
        "hist:keys=common_pid:c=$a*$b\n!hist:keys=common_pid:c=$a*$b",
        "hist:keys=common_pid,value:a=value\n@everything\nhist:keys=common_pid:b=flags:"
        "onmax($b).save(name,flags.hex,common_stacktrace,common_pid.execname)",
        "hist:name=n:keys=common_cpu:a=value:onmax($a).save(value)\n@second\n"
        "hist:name=n:keys=common_cpu:a=value:onmax($a).save(value)\n@first\n>",
        "+s char c[9]; u64 v\n@everything\nhist:keys=some:a=flags:onchange($a).s(tag,$a)\n>\n+!s",
    ])

SYNTH = Inputs(
    words=TYPES + ["s:", "-:", "synthetic/", "common_pid", "; ", "\n!", "\n%2 ", "; char z[9]"],
    seeds=[
        "wakeup u64 lat; pid_t pid; unsigned int prio # a comment",
        "a char s[16]; char[] d; long[] stack; s8 n\nb bool x gfp_t y\n!a\n%2 a u8 z",
        "s:synthetic/a unsigned long k[4]; s16 v\ns:b u32 v\n-:synthetic/b",
        "full " + "; ".join(f"char s{n}[256]" for n in range(15)) + "; char d[]",
        "many " + " ".join(f"u8 f{n}" for n in range(64)),
    ])

PROBE = Inputs(
    words=r"""p: r: f: t: e: -: r8 it/ one two twin away:one _text +5 0x1040 %return %di %ax $arg1
        $arg9 $retval $stack $stack3 $comm $value @one+8 @0x10 +0( -8( +u0( \7 \"a" :u8 :s64 :x16
        :char :string :ustring :symbol :symstr :b4@4/32 :%pd :%pD [4] [64] /bin/sh:0x10 (0x20)
        sample.first ~+~ $arg* node ->next ->text ->bits .bits""".split() + [" if ", "~%2 "],
    seeds=[
        r'p:it/a one path=+0($arg2):ustring %dx:b4@4/32 who=$comm \"text" @two+8:x16[4]',
        "r8:it/b two $retval:symbol +u0($arg2):char[3]\np 0x1005 -8($stack):u64[64]",
        "p:it/c one n=$stack3:symstr~+~p:it/c two+5 n=%ip:symstr~%2 p:it/c away:one n=%ax:symstr",
        "f:it/d one%return $retval\nf two $arg1:%pd\nt:it/e first $arg1:s32",
        "p:a one x=%di~e:it/f kprobes.a $x~e sample.first v=$value:u8 if value > 1",
        "f:it/h one%return $arg* $retval->next->text:string node->bits +4(node->next):u8",
        "p:a one\np:a two\np:b two~-:a one~-:kprobes/b",
        "p:it/g /bin/sh:0x10(0x20) +0(%di):string[2]\nr /bin/sh:16 $retval",
    ],
    regressions={
        "nul-in-a-waiting-place": "p:a away\0:one",
        "default-name-starts-with-a-digit": "f 0x1040",
        "nul-in-a-constant": 'p:a one \\"t\0ext"',
    })

SET_EVENT = Inputs(
    words="sample other first second everything widths ftrace print *:* :* ;! ;%1".split(),
    seeds=["first", "sample:* !second;other:\n!:widths", "*:*;!sample none", ":;ftrace:print"])

D = Inputs(
    words="""BEGIN END perf::: syscall:: :entry :return sched_switch widest profile-97 tick-1s
        self-> this-> $target arg0 arg5 arg11 pid tid uid cpu execname timestamp probeprov probemod
        probefunc probename NULL printf( trace( stack( exit( copyinstr( stringof( count() sum( min(
        max( avg( quantize( @a[ (char) (short) (int) (long) (unsigned) (uint8_t) (uint64_t)
        (size_t) (char*) == != <= >= && || ^^ << >> += -= *= /= %= &= |= ^= <<= >>= ++ --
        /* */ // %d %s %a %c %-08.3llx 0x7fffffff 0x80000000 0xffffffffffffffff 1ULL '\\n'
        "\\x41\\0" ?1:0 proc::: sched::: signal-send off-cpu args[0] args[1] curthread curpsinfo
        ->tgid ->comm ->real_parent ->flags ->pr_pid ppid errno walltimestamp caller ENOENT $1 $$2
        $3 $4 $9 inline typedef struct union enum self this string void task_t task_struct sizeof(
        offsetof( if( else [0] copyin( alloca( strlen( strjoin( substr( index( rindex( strstr(
        strchr( basename( dirname( toupper( lltostr( htonl( ustack( func( umod( printa( trunc(
        clear( normalize( system( stddev( lquantize( llquantize( %@d %*s %k %Y %S""".split()
    + [f"\n#pragma D option {option}\n"
       for option in "zdefs defaultargs strsize=64 strsize=1k stackframes=127 aggrate=1ms".split()],
    seeds=[
        '#!/bin/dtrace -s\n#pragma D option quiet\nBEGIN { printf("%5d%%\\n", 1); exit(0) } END {}',
        'syscall::openat:entry /pid == $target/ { printf("%s %s", execname, copyinstr(arg1, 9)) }',
        "syscall:::entry { self->t = timestamp; }\n"
        "syscall:::return /self->t/ { @t[probefunc] = quantize(timestamp - self->t); self->t = 0 }",
        "fbt::vfs_*: { @[probefunc] = sum(arg0 + arg1 + arg5 + arg6); trace(probemod) }",
        "perf:::sched_switch { @a[stack(3), cpu] = count(); @b = avg(arg0); @c[tid] = min(arg1) }",
        "profile-997, tick-2ms /arg0/ { @[uid] = max(arg1); @s = sum(1); stack(); trace(arg0) }",
        "widest { this->a = (char)arg11 / (unsigned)arg1 % 3; x = this->a << 2 >> arg2; x++; "
        "x ^= ~x | -1 & !x; trace(x > 1 && x <= 'a' || x ^^ 2 ? x * 2 : (short)arg0) }",
        'read:entry /* c */ { s = stringof(arg0); self->s = arg0 ? s : "a\\t"; '
        'this->s = probename; trace(self->s == execname && s); '
        'trace(this->s != "x" ? probeprov : probemod) } // c',
        'BEGIN { s = "a"; s = NULL; @k[s, 1] = sum(1) } tick:::tick-1 { @k[execname, 2] = sum(2) }',
        "END { @[stack(99)] = count(); " + "trace(stringof(0)); " * 15 + "}",
        "END {" + "".join(f"s{n} = execname; @a{n} = sum(self->v{n}++);" for n in range(30)) + "}",
        "self int d; this char *p; uint8_t n, a[string, int]; inline string S = $$2; enum { A, B };"
        "$4 { a[S, B]++; n -= $1; self->v[$2] = $3; self->d += self->v[S] < probefunc }",
        "typedef struct p { short a; char s[4]; struct p *n; } p_t; p_t v[int]; "
        "read:entry { this->p = (p_t *)copyin(arg1, sizeof(p_t)); this->p->s[3] = 0; "
        "v[tid].a = this->p[1].n->a + offsetof(p_t, n); trace(this->p->s); trace(&this->p->n) }",
        "vfs_read:entry { trace(args[0]->comm); trace((*curthread).flags + args[1] + ppid) }",
        "signal-send, off-cpu /args[1]->pr_pid/ { @[args[1]->pr_fname, arg2] = stddev(errno) }",
        'write:return { trace(strjoin(basename(execname), lltostr(index(execname, "a", errno)))) }',
        "BEGIN { s = toupper(dirname(execname)); trace(strlen(s) + s[1]); substr(s, -2, 1) }",
        'tick-1 { printa("%k %a %@d %@x", @a, @b); trunc(@a, 3); clear(@b); normalize(@b, 2) } '
        "profile-97 { @a[ustack(2), func(arg0)] = lquantize(arg0, -4, 9, 2, cpu); "
        "@b[ustack(2), sym(caller)] = llquantize(arg1, 10, 0, 3, 20) }",
        'END { if (pid) { printf("%*s %Y", cpu, "", walltimestamp) } else if (gid) umod(ucaller); '
        'uid ? @ = sum(ntohl(id)) : system("echo %d", rand()) }',
        "BEGIN { trace(" + "1 + (" * 40 + "pid" + ")" * 40 + ") }",
    ])
