/* Every secret here is made up. Each test is a process, so none learns another's. */
#include "results/secrets/secrets.h"
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect_masked(const char *text, const char *expected) {
    char *masked = strdup(text);
    for (int pass = 0; pass < 2; pass++) {
        tl_mask(masked);
        cr_expect_str_eq(masked, expected, "'%s' became '%s', not '%s'", text, masked, expected);
    }
    free(masked);
}

Test(secrets, are_found_beside_their_names) {
    static const char *const pairs[][2] = {
        {"HF_TOKEN=hf_madeup", "HF_TOKEN=***"},
        {"PGPASSWORD=123456 x=1", "PGPASSWORD=*** x=1"},
        {"DB_PASS=word", "DB_PASS=***"},
        {"MONGO_PASS=word DBPASS=word", "MONGO_PASS=*** DBPASS=***"},
        {"PASSWORD_PROD=word TOKEN_GITHUB=word", "PASSWORD_PROD=*** TOKEN_GITHUB=***"},
        {"GROUP_TOKEN=word API_KEYS=word", "GROUP_TOKEN=*** API_KEYS=***"},
        {"VENDOR_KEY=madeupmadeupmadeupmadeup", "VENDOR_KEY=***"},
        {"CHAT_WEBHOOK_URL=https://a.invalid/T0/FAKEmadeupmadeupmadeup01", "CHAT_WEBHOOK_URL=***"},
        {"x hf_FAKEmadeUPfakeMADEupFAKEmadeUPfake y", "x *** y"},
        {"ghp_FAKEmadeupmadeupmadeupmadeupmadeupma", "***"},
        {"get --auth me:word /a?v=1&sig=FAKEab%2B12", "get --auth *** /a?v=1&sig=***"},
        {"java -Dapi.key=word", "java -Dapi.key=***"},
        {"Server=a;Pwd=word;Uid=me", "Server=a;Pwd=***;Uid=me"},
        {"<password>two words</password>", "<password>***</password>"},
        {"{\\\"password\\\":\\\"word\\\"}", "{\\\"password\\\":\\\"***\\\"}"},
        {"Authorization: ApiKey madeup", "Authorization: ApiKey ***"},
        {"-H Cookie: a=1; session=madeup -v", "-H Cookie: *** -v"},
        {"--token -FAKE0made1up2FAKE", "--token ***"},
        {"/bin/curl -s -u me:madeup a", "/bin/curl -s -u me:*** a"},
        {"mysql -uroot -pmadeup db", "mysql -uroot -p*** db"},
        {"redis-benchmark -n 9 -a 'made up'", "redis-benchmark -n 9 -a '***'"},
        {"https://me:made/up@db.invalid/x", "https://me:***@db.invalid/x"},
        {"me:madeup@tcp(db.invalid)/x", "me:***@tcp(db.invalid)/x"},
        {"--password /made/up -v", "--password *** -v"},
        {"API_TOKEN=./made.up api_key=~/madeup", "API_TOKEN=*** api_key=***"},
        {"--password -madeup --token --made0up -v", "--password *** --token *** -v"},
        {"--password $MADEUP API_TOKEN=$M4DE!UP", "--password *** API_TOKEN=***"},
        {"PASSWORD=${madeup SECRET=$(Made0up", "PASSWORD=*** SECRET=***"},
        {"rsa -passin pass:madeup -passout 'pass:made up'",
         "rsa -passin pass:*** -passout 'pass:***'"},
        {"enc -pass pass:'made up' -e", "enc -pass pass:'***' -e"},
        {"post https://hooks.slack.com/services/T0/B0/madeup -v",
         "post https://hooks.slack.com/services/*** -v"},
        {"discord.com/api/v10/webhooks/1/madeup", "discord.com/api/v10/webhooks/***"},
        {"-H 'X-Auth: madeup' -H x-api-key:madeup", "-H 'X-Auth: ***' -H x-api-key:***"},
        {"--pass word --pass=made0up PASS=madeup", "--pass *** --pass=*** PASS=***"},
        {"/a?key=madeup1&n=2 /a?n=2&key=m4deup", "/a?key=***&n=2 /a?n=2&key=***"},
        {"API_KEY_2=word", "API_KEY_2=***"},
        {"SECRET_KEY_BASE=0a1b2c3d4e5f6a7b", "SECRET_KEY_BASE=***"},
        {"VENDOR_KEY=FAKEkey123", "VENDOR_KEY=***"},
        {"run --api-key madeup --n 3", "run --api-key *** --n 3"},
        {"run --set=clientSecret=madeup -v", "run --set=clientSecret=*** -v"},
        {"run --set 'password=two words' -v", "run --set 'password=***' -v"},
        {"run '--set=password=it'\\''s mine' -v", "run '--set=password=***' -v"},
        {"{\"password\": \"a \\\"b\\\" c\", \"n\": 1}", "{\"password\": \"***\", \"n\": 1}"},
        {"{'token': 'madeup'}", "{'token': '***'}"},
        {"password = \"madeup\"", "password = \"***\""},
        {"-H Authorization: Bearer madeup -v", "-H Authorization: Bearer *** -v"},
        {"X-Api-Key: made0up", "X-Api-Key: ***"},
        {"GET /a?access_token=madeup&page=2", "GET /a?access_token=***&page=2"},
        {"postgres://me:p@ss@db.invalid/x", "postgres://me:***@db.invalid/x"},
        {"redis://:pw@db.invalid", "redis://:**@db.invalid"},
        {"https://ghp_FAKE0made1up@git.invalid/a", "https://***@git.invalid/a"},
        {"command/env=API_TOKEN=ab/Cd+e/f==/run=true", "command/env=API_TOKEN=***/run=true"},
        {"command/env=TOKEN=madeup/run=/bin/true: failed",
         "command/env=TOKEN=***/run=/bin/true: failed"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        expect_masked(pairs[i][0], pairs[i][1]);
}

Test(secrets, ordinary_data_stays) {
    static const char *const texts[] = {"tokens=128",
                                        "sort_key=name",
                                        "max_tokens=4096",
                                        "token=50256",
                                        "eos_token=</s>end",
                                        "USE_TOKEN=1",
                                        "API_TOKEN=true",
                                        "api_token=none",
                                        "key=uint64_t",
                                        "key=Int64Key",
                                        "pass=forward",
                                        "LLVM_PASS=mem2reg",
                                        "BUILD_KEY=linux-x86_64-gcc12-release",
                                        "--- PASS: TestParse",
                                        "sign/key=RSA2048pss",
                                        "key=ChaCha20Poly1305",
                                        "sig=SPHINCS+-SHA2-128f-simple",
                                        "PWD=/builds/zFy2aB3x9Q/0/Group",
                                        "ms_per_output_token=12.5",
                                        "hf_BlenderbotSmallForConditionalGeneration",
                                        "docker run -u 1000:1000 -p 8080:80",
                                        "mysql -p bench",
                                        "curl a && sort -u a:bcdef",
                                        "http://host.invalid:8080/a@b",
                                        "docker://alpine:3.18@sha256:0a1b",
                                        "usage: login <password> <host>",
                                        "100% of a\\b",
                                        "pass=mem2reg",
                                        "PWD=/home/Me/Work2",
                                        "TOKEN_FILE=Tokens2024AB.txt",
                                        "TOKENIZERS_PARALLELISM=false",
                                        "CREDENTIALS=/etc/Service1.json",
                                        "password_length=1024",
                                        "cache_key=0a1b2c3d4e5f6a7b8c9d",
                                        "lex/token=keyword/n=3",
                                        "test_lex[token=keyword]",
                                        "BM_Hash/password:1024/threads:8/real_time",
                                        "unexpected token: else",
                                        "ns_per_token=12.75",
                                        "psql --no-password bench.sql",
                                        "curl --token $HF_TOKEN",
                                        "--token ${token}",
                                        "https://git@host.invalid:8080/a@b",
                                        "https://me:$PASSWORD@host.invalid",
                                        "monkey=banana1234AB",
                                        "auth::Token::parse",
                                        "ffmpeg -pass 2 -passlogfile first.log",
                                        "--pass forward --pass=loop-unroll PASS=mem2reg",
                                        "PASS=1200 FAIL=0 PASS=10/12",
                                        "-passin env:PHRASE -pass file:a.txt -passout stdin",
                                        "/a?key=name /a?key=user42 /a?key=created_at&key=1024",
                                        "--private-key ~/.ssh/id_ed25519 BUILD_PWD=/home/me",
                                        "--token $(cat token)",
                                        "https://discord.com/api/v10/gateway",
                                        "X-Auth-Method: basic",
                                        "--password --verbose"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        tl_secrets_learn_word(NULL, texts[i]);
        expect_masked(texts[i], texts[i]);
    }
    expect_masked("1 true none 128 name forward 4096", "1 true none 128 name forward 4096");
}

Test(secrets, once_learned_are_found_alone) {
    tl_secrets_learn_words((const char *[]){"A_TOKEN=made0up1", "--password", "two words here",
                                            "URL=https://me:made2up3@host.invalid", NULL});
    expect_masked("made0up1", "***");
    expect_masked("-pmade0up1, two words here, made2up3made0up1.", "-p***, ***, ***.");
}

Test(secrets, like_a_path_or_a_flag_are_found_alone_and_spare_their_likes) {
    tl_secrets_learn_words((const char *[]){"A_TOKEN=/data/run2024/made", "--password", "-madeup",
                                            "-passin", "pass:made0up", "--pass", "--fast", NULL});
    expect_masked("got /data/run2024/made, -madeup and made0up", "got ***, *** and ***");
    const char *others = "cat /data/run2024/a /data/run2024/made2 -madeups --fast";
    expect_masked(others, others);
}

Test(secrets, are_found_within_escapes) {
    tl_secrets_learn("A_SECRET", "m@de/\"up\\é€");
    expect_masked("a m%40de%2F%22up%5C%C3%A9%E2%82%AC b%20c", "a *** b%20c");
    expect_masked("\"m@de\\/\\\"up\\\\\\u00e9\\u20ac\"", "\"***\"");
    expect_masked("b'm@de/\"up\\\\\\xc3\\xa9\\xe2\\x82\\xac'", "b'***'");
}

Test(secrets, short_ones_and_the_lines_of_a_key_are_found_alone) {
    tl_secrets_learn("A_PASSWORD", "ab1C");
    tl_secrets_learn("SSH_KEY_SECRET", "BEGIN\nFAKEb3BlbnNz\nFAKEab==\nEND");
    expect_masked("got ab1C, not lab1C", "got ***, not lab1C");
    expect_masked("got FAKEb3BlbnNz FAKEab== too", "got *** *** too");
}

Test(secrets, a_password_that_is_a_word_spares_names_and_hides_no_other) {
    tl_secrets_learn("POSTGRES_PASSWORD", "postgres");
    tl_secrets_learn("DB_PASSWORD", "password");
    expect_masked("postgres-select", "postgres-select");
    expect_masked("cannot reach postgresql with postgres", "cannot reach postgresql with ***");
    expect_masked("with password=made0up", "with ***=***");
}

Test(secrets, cut_anywhere_leave_at_most_three_characters) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+_";
    unsigned seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        char secret[64] = "", text[160], expected[32];
        const int length = 12 + rand_r(&seed) % 50;
        for (int i = 0; i < length; i++) secret[i] = alphabet[rand_r(&seed) % 64];
        tl_secrets_learn("API_TOKEN", secret);
        for (int kept = 4; kept <= length; kept++) {
            snprintf(text, sizeof text, "...%s and %.*s...", secret + length - kept, kept, secret);
            snprintf(expected, sizeof expected, "...%s and %s...", TL_MASK, TL_MASK);
            expect_masked(text, expected);
        }
    }
}

Test(secrets, cut_by_a_quotation_s_length_are_found) {
    tl_secrets_learn("API_TOKEN", "test1234madeup");
    expect_masked("'a very long value, which is cut at: test' is no time",
                  "'a very long value, which is cut at: ***' is no time");
    expect_masked("cannot start 'test'", "cannot start 'test'");
}

Test(secrets, are_masked_in_json_by_their_keys) {
    json_object *value = json_tokener_parse("{\"token\":\"word\",\"tokens\":\"word\",\"more\":[{"
                                            "\"url\":\"a://b:cdef@g\"}],\"key\":128}");
    tl_mask_json(value);
    cr_expect_str_eq(
        json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE),
        "{\"token\":\"***\",\"tokens\":\"word\",\"more\":[{\"url\":\"a://b:***@g\"}],\"key\":128}");
    json_object_put(value);
}
