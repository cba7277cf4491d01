#include "guid.h"

#include <string.h>

#include "cvmarkers.h"
#include "sha1.h"

enum { GUID_BYTES = 16 };

static bool is_dash_position(int index)
{
    return index == 8 || index == 13 || index == 18 || index == 23;
}

static int hex_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    if (digit >= 'a' && digit <= 'f')
        return digit - 'a' + 10;
    if (digit >= 'A' && digit <= 'F')
        return digit - 'A' + 10;
    return -1;
}

static bool decode(uint8_t bytes[GUID_BYTES], const char *text)
{
    memset(bytes, 0, GUID_BYTES);
    for (int i = 0, nibble = 0; i < CV_GUID_LENGTH; i++) {
        if (is_dash_position(i)) {
            if (text[i] != '-')
                return false;
            continue;
        }
        int value = hex_value(text[i]);
        if (value < 0)
            return false;
        bytes[nibble / 2] = (uint8_t)(bytes[nibble / 2] << 4 | value);
        nibble++;
    }
    return true;
}

static void encode(struct cv_guid *guid, const uint8_t bytes[GUID_BYTES])
{
    for (int i = 0, nibble = 0; i < CV_GUID_LENGTH; i++) {
        if (is_dash_position(i)) {
            guid->text[i] = '-';
            continue;
        }
        guid->text[i] = "0123456789abcdef"[bytes[nibble / 2] >> (nibble % 2 ? 0 : 4) & 15];
        nibble++;
    }
    guid->text[CV_GUID_LENGTH] = '\0';
}

bool cv_guid_parse(struct cv_guid *guid, const char *text)
{
    size_t length = strlen(text);
    if (length == CV_GUID_LENGTH + 2 && text[0] == '{' && text[length - 1] == '}')
        text++;
    else if (length != CV_GUID_LENGTH)
        return false;

    uint8_t bytes[GUID_BYTES];
    if (!decode(bytes, text))
        return false;
    encode(guid, bytes);
    return true;
}

void cv_guid_from_name(struct cv_guid *guid, const char *name)
{
    uint8_t namespace[GUID_BYTES];
    decode(namespace, CV_DEFAULT_PROVIDER_GUID);

    struct cv_sha1 sha1;
    uint8_t digest[CV_SHA1_SIZE];
    cv_sha1_init(&sha1);
    cv_sha1_add(&sha1, namespace, sizeof namespace);
    cv_sha1_add(&sha1, name, strlen(name));
    cv_sha1_finish(&sha1, digest);
    digest[6] = (digest[6] & 0x0f) | 0x50; /* version 5 */
    digest[8] = (digest[8] & 0x3f) | 0x80; /* the RFC 4122 variant */
    encode(guid, digest);
}
