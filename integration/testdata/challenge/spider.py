"""Follows every link on one site."""

import scrapy
from scrapy.http import HtmlResponse


class Spider(scrapy.Spider):
    name = "everything"
    allowed_domains = ["127.0.0.1"]

    def start_requests(self):
        yield scrapy.Request(self.home)

    def parse(self, response):
        if isinstance(response, HtmlResponse):
            yield from response.follow_all(css="a[href]")
