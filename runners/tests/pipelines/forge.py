"""A server on loopback that keeps comments as GitHub's and GitLab's REST documentation describes.

GitHub: "Issue comments", "Get a pull request", "Using pagination", and GraphQL's `viewer`.
GitLab: "Notes API", "Get single MR", "Get the current user", and "Pagination".
"""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

WRITER, READER = "made-up-token-that-writes", "made-up-token-that-reads"
HEAD = "1" * 40
FIRST_ID = 3_000_000_000  # Real ones have outgrown 32 bits.
MOST_PER_PAGE = 100


class Forge(ThreadingHTTPServer):
    def __init__(self, vendor):
        super().__init__(("127.0.0.1", 0), {"github": GitHub, "gitlab": GitLab}[vendor])
        self.vendor = vendor
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.owner = self.RequestHandlerClass.owner
        self.head = HEAD
        self.comments = []
        self.strays = []  # Requests that neither API has, or that were meant for another host.
        self.broken_page = None

    def add(self, author, body):
        self.comments.append({"id": FIRST_ID + len(self.comments), "by": author, "body": body})
        return self.comments[-1]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, value, link=None):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if link:
            self.send_header("Link", link)
        self.end_headers()
        self.wfile.write(data)

    def list_comments(self, url):
        query = parse_qs(url.query)
        size = min(int(query.get("per_page", [self.usual_per_page])[-1]), MOST_PER_PAGE)
        page = int(query.get("page", [1])[-1])
        if page == self.server.broken_page:
            return self.reply(404, {"message": "Not Found"})
        comments = self.server.comments[:: self.order]
        link = f'<{self.server.url}{url.path}?page={page + 1}&per_page={size}>; rel="next"'
        shown = [self.shown(each) for each in comments[(page - 1) * size : page * size]]
        return self.reply(200, shown, link if page * size < len(comments) else None)

    def write_comment(self, token, data, number):
        if token != WRITER:
            return self.reply(403, {"message": self.refusal})
        if not self.headers["Content-Type"].startswith("application/json"):
            return self.reply(415, {"message": "Unsupported Media Type"})
        body = json.loads(data)["body"]
        if len(body) > self.most_characters:
            return self.reply(422, {"message": "Validation Failed"})
        if number is None:
            return self.reply(201, self.shown(self.server.add(self.owner, body)))
        # A token that may write can edit anyone's comment on GitHub, so the server is no guard.
        comment = self.server.comments[number - FIRST_ID]
        comment["body"] = body
        return self.reply(200, self.shown(comment))

    def serve(self):
        url = urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = f"{self.command} {self.path if url.netloc else url.path}"
        token = (self.headers["PRIVATE-TOKEN"] or self.headers["Authorization"] or "?").split()[-1]
        edit = re.fullmatch(self.edit, route)
        if route in self.facts() or edit or route in (f"GET {self.list}", f"POST {self.list}"):
            if token not in (WRITER, READER):
                return self.reply(401, {"message": "Bad credentials"})
            if route in self.facts():
                return self.reply(200, self.facts()[route])
            if self.command == "GET":
                return self.list_comments(url)
            return self.write_comment(token, data, int(edit[1]) if edit else None)
        self.server.strays.append(route)
        return self.reply(404, {"message": "Not Found"})

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = serve


class GitHub(Handler):
    owner = "github-actions[bot]"
    list = "/api/v3/repos/team/project/issues/7/comments"
    edit = r"PATCH /api/v3/repos/team/project/issues/comments/(\d+)"
    refusal = "Resource not accessible by integration"
    usual_per_page, order, most_characters = 30, 1, 65536

    def facts(self):
        return {
            "POST /api/graphql": {"data": {"viewer": {"login": self.owner}}},
            "GET /api/v3/repos/team/project/pulls/7": {"head": {"sha": self.server.head}},
        }

    def shown(self, comment):
        user = {"login": comment["by"]} if comment["by"] else None
        return {"id": comment["id"], "user": user, "body": comment["body"]}


class GitLab(Handler):
    owner = "project_5_bot_0a1b"
    list = "/api/v4/projects/5/merge_requests/7/notes"
    edit = rf"PUT {list}/(\d+)"
    refusal = "403 Forbidden"
    usual_per_page, order, most_characters = 20, -1, 1_000_000

    def facts(self):
        return {
            "GET /api/v4/user": {"id": 9, "username": self.owner},
            "GET /api/v4/projects/5/merge_requests/7": {"sha": self.server.head},
        }

    def shown(self, comment):
        author = {"username": comment["by"] or "ghost"}
        return {"id": comment["id"], "author": author, "body": comment["body"], "system": False}
